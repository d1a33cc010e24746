import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

export function readText(file: string): string {
  return legacyHookDecode(readFileSync(file));
}

/** Without a byte order mark, and with LF for every line ending. */
export function normalized(text: string): string {
  const bare = text.replace(/^\ufeff+/, "");
  return bare.includes("\r") ? bare.replaceAll(/\r\r?\n|\r/g, "\n") : bare;
}

export function linesOf(text: string): string[] {
  return normalized(text).split("\n");
}

/** The same for every encoding and line ending, so that a checkout on Windows keeps its approvals. */
export function hashOf(text: string): string {
  return hash("sha256", normalized(text));
}
