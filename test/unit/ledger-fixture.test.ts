// test/fixtures/storage-v1 is a workspace's folder as version 1 of the formats left it when its window was killed.
// Every later release must read it as it stands.
import { cpSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newStorage, openWindow } from "../support/ledger.ts";

function openFixture() {
  const storage = newStorage();
  cpSync(join(import.meta.dirname, "../fixtures/storage-v1"), storage, { recursive: true });
  for (const name of readdirSync(storage, { recursive: true, encoding: "utf8" })) utimesSync(join(storage, name), 1, 1);
  return openWindow(storage);
}

test("a version 1 journal gives the same figures", async () => {
  const { ledger, view } = openFixture();
  const usage = (turns: number, input: number, output: number, cached: number, cost: number) => ({
    ...{ turns, input, output, cacheRead: cached, cacheWrite: cached, cost: expect.closeTo(cost, 10) },
  });
  const none = { failed: 0, budgetStops: 0 };
  expect((await ledger.stats()).agents).toEqual([
    { agent: "reader", runs: 2, ok: 1, ...none, usage: usage(2, 200, 40, 400, 0.00282), averageMs: 141, maxDepth: 2 },
    { agent: "lead", runs: 1, ok: 1, ...none, usage: usage(3, 300, 60, 0, 0.0018), averageMs: 703, maxDepth: 1 },
    {
      agent: "(pi models in chat)",
      runs: 0,
      ok: 0,
      ...none,
      usage: usage(1, 50, 10, 0, 0.0001),
      averageMs: 0,
      maxDepth: 0,
    },
  ]);
  expect((await view()).total.tally.caveats.toSorted()).toEqual(["at-least", "list-price"]);
});

test("version 1 outlines and sessions replay", async () => {
  const { history } = openFixture();
  const [killed, finished] = await Promise.all((await history.ids()).map((id) => history.load(id)));
  expect(killed?.runs).toMatchObject([
    { outcome: { status: "interrupted" }, items: [{ text: "Write a list" }, { kind: "text", text: "The list is" }] },
    { outcome: { status: "skipped" } },
  ]);
  expect(finished?.runs).toMatchObject([
    {
      agent: "lead",
      outcome: { status: "ok" },
      items: [
        { kind: "prompt", text: "What is in the cart?" },
        { kind: "notice", text: expect.stringContaining("Slow down") },
        { kind: "thinking", text: "Delegate it." },
        { kind: "tool", name: "task", state: "ok" },
        { kind: "text", text: "Apples, in cart.txt:1." },
        { kind: "prompt", text: "Nothing else?" },
        { kind: "text", text: "Yes, only apples." },
      ],
    },
    { agent: "reader", depth: 2, output: "The cart holds apples." },
  ]);
});
