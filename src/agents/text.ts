import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

export function readText(file: string): string {
  return legacyHookDecode(readFileSync(file));
}

export function linesOf(text: string): string[] {
  return text.replace(/^\ufeff+/, "").split(/\r\r?\n|\r|\n/);
}

/** The same for every encoding and line ending, so that a checkout on Windows keeps its approvals. */
export function hashOf(text: string): string {
  return hash("sha256", linesOf(text).join("\n"));
}
