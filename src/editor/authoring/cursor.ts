import { keyOf } from "../../agents/keys.ts";
import { AGENT_KEYS, type KeyHelp, STEP_KEYS, WORKFLOW_KEYS } from "./vocabulary.ts";

/** What belongs at a place in a file. */
export type Slot =
  | { kind: "key"; keys: Record<string, KeyHelp>; present: string[] }
  | { kind: "value"; key: string; help: KeyHelp | undefined }
  | { kind: "agent" | "placeholder" };

const KEY = /^([\w-]+)\s*:/;

/** Our spelling of a key. */
export function ownSpelling(key: string): string {
  return keyOf(key) ?? key;
}

export function slotAt(lines: readonly string[], line: number, column: number, isWorkflow: boolean): Slot | undefined {
  const before = (lines[line] ?? "").slice(0, column);
  const open = lines.findIndex((text) => text.trim() !== "");
  const close = lines.findIndex((text, index) => index > open && /^---\s*$/.test(text));
  if (!lines[open]?.startsWith("---") || line <= open || line === close) return undefined;
  if (close < 0 || line < close) {
    const block = lines.slice(open + 1, close < 0 ? undefined : close);
    return slotInBlock(block, line - open - 1, before, isWorkflow ? WORKFLOW_KEYS : AGENT_KEYS);
  }
  if (!isWorkflow) return undefined;
  if (before.startsWith("## ")) return { kind: "agent" };
  if (/\{\w*$/.test(before)) return { kind: "placeholder" };
  const heading = lines.findLastIndex((text, index) => index < line && !KEY.test(text));
  if (!lines[heading]?.startsWith("## ")) return undefined;
  const end = lines.findIndex((text, index) => index > line && !KEY.test(text));
  return slotInBlock(lines.slice(heading + 1, end < 0 ? undefined : end), line - heading - 1, before, STEP_KEYS);
}

function slotInBlock(
  block: readonly string[],
  at: number,
  before: string,
  keys: Record<string, KeyHelp>,
): Slot | undefined {
  const keyIn = (text: string | undefined): string[] =>
    KEY.exec(text ?? "")
      ?.slice(1)
      .map(ownSpelling) ?? [];
  if (/^[\w-]*$/.test(before) && !before.startsWith("-")) {
    return { kind: "key", keys, present: block.toSpliced(at, 1).flatMap(keyIn) };
  }
  const [key] = keyIn(block.findLast((text, index) => index <= at && /^[^\s#-]/.test(text)));
  return key === undefined ? undefined : { kind: "value", key, help: Object.hasOwn(keys, key) ? keys[key] : undefined };
}
