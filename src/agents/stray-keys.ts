import type { FileProblem } from "./definition.ts";
import { confines, intendedKey, keyOf, restricts, restrictsTools } from "./keys.ts";
import { remembered } from "./remembered.ts";
import { OWN_TOOLS, toPiToolName } from "./tool-names.ts";
import type { Field } from "./values.ts";

/** Of frontmatter. */
export const MAX_LINES = 1000;
export const CLOSING = /^(-{3,}|\.{3})\s*$/;

/** A label is short, so the rest of a long line need not be looked at. */
const LABEL_CHARS = 40;

/** The restriction that a line was meant to be, and its value. */
const meantAsKey = remembered((line): { key: string; value: string } | undefined => {
  const marks = [...line.slice(0, LABEL_CHARS).matchAll(/[:：=]|(?<=[a-z])[^a-z]|(?<=[a-z])$/gi)];
  for (const { 0: mark, index } of marks.toReversed()) {
    const label = line.slice(0, index).replace(/^[^a-z]+/i, "");
    const value = line.slice(index + 1).trim();
    const written = /[:：=]/.test(mark) && /^[a-z]\S*$/.test(label);
    // A word alone on an indented line is only wrapped prose.
    const valued = /\w/.test(value) ? value.split(/\W+/, 20).every(isValueWord) : !/^\s/.test(line) && value === "";
    if (!written && (!valued || (mark === " " && label.includes(" ")))) continue;
    if (written && (restricts(keyOf(label)) || confines(label))) return { key: label, value };
    const key = intendedKey(label);
    if (key && restrictsTools(keyOf(key))) return { key, value };
  }
  return undefined;
});

function isValueWord(word: string): boolean {
  return /^(true|false|none|plan|)$/i.test(word) || OWN_TOOLS.includes(toPiToolName(word));
}

/** A restriction that a slip in indentation or punctuation has made part of the value above it. */
export function swallowedKeys(field: Field): FileProblem[] {
  return field.lines.flatMap((line, offset): FileProblem[] => {
    const meant = offset === 0 || /^\s*#/.test(line) ? undefined : meantAsKey(line);
    if (!meant) return [];
    const { key, value } = meant;
    const message = `${key}: this line is read as part of ${field.key}. Start it with "${key}:", not indented.`;
    const fix = { from: line, to: `${key}: ${value}`.trimEnd() };
    return [{ severity: "error", message, line: field.line + offset, fix }];
  });
}

/** A restriction that a stray `---` has left in the body. */
export function keysBelow(lines: readonly string[], bodyStart: number): FileProblem[] {
  let found: FileProblem | undefined;
  let onlyKeys = true;
  let aboutTools = false;
  for (let index = bodyStart; index < Math.min(lines.length, bodyStart + MAX_LINES); index++) {
    const line = lines[index] ?? "";
    if (/^(#|```|~~~)/.test(line)) break;
    // A line such as `steps: a list` in the prompt, with a rule further down.
    if (found && !aboutTools && line.trim() === "") found = undefined;
    if (!onlyKeys && !found && !line.includes(":")) continue;
    if (CLOSING.test(line) && found) return [found];
    const key = /^([a-z][\w-]*):/.exec(line)?.[1] ?? /^\s+([\w*"-]+): *(false|deny)\s*$/.exec(line)?.[1];
    if (key && (restricts(keyOf(key)) || /^\s/.test(line))) {
      const message = `${key}: this is below the --- that ends the frontmatter, where it has no effect.`;
      found ??= { severity: "error", message, line: index + 1 };
      aboutTools ||= restrictsTools(keyOf(key)) || /^\s/.test(line);
      if (onlyKeys) return [found];
    }
    onlyKeys &&= key !== undefined || line.trim() === "" || CLOSING.test(line);
  }
  return [];
}
