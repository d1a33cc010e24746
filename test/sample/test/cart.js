import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

const tea = { name: "Tea", cents: 1000, quantity: 2 };

test("a small order pays for shipping", () => {
  assert.equal(total([tea]), 2499);
});

test("a code takes its percentage off the goods", () => {
  assert.equal(total([tea], "WELCOME"), 2299);
});
