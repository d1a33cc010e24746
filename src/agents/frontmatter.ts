import matter from "gray-matter";
import type { FileProblem } from "./definition.ts";
import { confines, intendedKey, isForeign, keyOf, restricts, restrictsTools } from "./keys.ts";
import { remembered } from "./remembered.ts";
import { CLOSING, keysBelow, MAX_LINES, swallowedKeys } from "./stray-keys.ts";
import { attempt, BadValue, type Field } from "./values.ts";

export interface Frontmatter {
  fields: Field[];
  problems: FileProblem[];
  /** The index of the body's first line. */
  bodyStart: number;
  /** False if the keys could not be reached, so that a missing one says nothing. */
  readable: boolean;
}

const KEY_LINE = /^["']?([\p{L}_$][\p{L}\p{N}_$. -]{0,60}?)["']?\s*[:：](.*)$/su;
/** These start the lines of the example dialogues in descriptions. */
const DIALOGUE = /^(context|user|assistant|commentary|examples?)$/i;
const BLANK = /^\s*(#.*)?$/;

/**
 * Each key is read by itself, so that a description that is not valid YAML costs nothing and every problem has its
 * line. Undefined if the text makes no attempt at frontmatter.
 */
export function readFrontmatter(lines: readonly string[]): Frontmatter | undefined {
  const open = lines.findIndex((line) => line.trim() !== "");
  const fail = (message: string): Frontmatter => ({
    fields: [],
    problems: [{ severity: "error", message, line: open + 1 }],
    bodyStart: lines.length,
    readable: false,
  });
  const language = /^-{3,}\s*(\w*)$/.exec(lines[open]?.trim() ?? "")?.[1];
  if (language === undefined) {
    const attempted = lines.slice(open, open + 10).some((line) => /^(name|description|tools)\s*[:=]/.test(line));
    return attempted ? fail("The frontmatter must come first in the file, between two lines of ---.") : undefined;
  }
  if (!/^(ya?ml)?$/i.test(language)) return fail(`The frontmatter must be YAML, not ${language}. Start it with ---.`);
  const indent = /^\s*/.exec(lines[open] ?? "")?.[0] ?? "";
  const close = lines.findIndex((line, index) => index > open && CLOSING.test(dedent(line, indent)));
  if (close < 0) return fail("The frontmatter is not closed. End it with a line of ---.");
  if (close - open > MAX_LINES) return fail(`The frontmatter is longer than the limit of ${MAX_LINES} lines.`);

  const problems: FileProblem[] = [];
  const fields: Field[] = [];
  for (const field of splitFields(lines.slice(open + 1, close), open + 2, problems)) {
    attempt(field, problems, () => fields.push({ ...field, value: readValue(field, problems) }));
  }
  problems.push(...keysBelow(lines, close + 1));
  return { fields, problems, bodyStart: close + 1, readable: true };
}

function dedent(line: string, indent: string): string {
  return line.startsWith(indent) ? line.slice(indent.length) : line;
}

/** The key that a line starts with, and the rest of the line. */
export const splitKey = remembered((line): { key: string; rest: string } | undefined => {
  const [, key, rest = ""] = KEY_LINE.exec(line) ?? KEY_LINE.exec(line.replaceAll(/\p{Cf}/gu, "")) ?? [];
  return key === undefined ? undefined : { key, rest };
});

function splitFields(block: readonly string[], firstLine: number, problems: FileProblem[]): Field[] {
  const indent = /^\s*/.exec(block.find((line) => !BLANK.test(line)) ?? "")?.[0] ?? "";
  const fields: (Field & { lines: string[] })[] = [];
  let inProse = false;
  for (const [index, written] of block.entries()) {
    const line = dedent(written, indent);
    const current = fields.at(-1);
    const inDescription = current !== undefined && keyOf(current.key) === "description";
    const start = splitKey(line);
    if (start && (!inDescription || endsDescription(start, inProse))) {
      fields.push({ key: start.key, value: start.rest, line: firstLine + index, lines: [line] });
      inProse = false;
    } else if (current) {
      current.lines.push(line);
      inProse ||= /^[^\s#]/.test(line);
    } else if (!BLANK.test(line)) {
      problems.push({ severity: "error", message: "Expected key: value in the frontmatter.", line: firstLine + index });
    }
  }
  return fields;
}

function endsDescription({ key, rest }: { key: string; rest: string }, inProse: boolean): boolean {
  // As in "Steps: first measure, then tune".
  const isSentence = inProse && /^[A-Z]/.test(key) && !/^\s*\S+\s*$/.test(rest);
  if (keyOf(key)) return !isSentence || restrictsTools(keyOf(key));
  if (DIALOGUE.test(key) && (inProse || !/^(context|examples?)$/.test(key))) return false;
  if (!isSentence && restricts(keyOf(intendedKey(key) ?? ""))) return true;
  if (key.includes(" ")) return false;
  return !inProse || (/^[a-z]/.test(key) && (isForeign(key) || confines(key)));
}

function readValue(field: Field, problems: FileProblem[]): unknown {
  const key = keyOf(field.key);
  const first = String(field.value).trim();
  const rest = field.lines.slice(1);
  if (!key && !isForeign(field.key) && first.includes(":")) {
    const meant = intendedKey(`${field.key}${first.split(":", 1)[0]}`);
    if (restrictsTools(keyOf(meant ?? ""))) throw new BadValue(`unknown key. Did you mean ${meant}?`);
  }
  if (key === "description" || key === "name") return freeText(field, first, problems);
  const head = tidy(first);
  const oneLine = rest.every((line) => BLANK.test(line));
  if (oneLine && !/^["'[{|>&]/.test(head)) return plain(head);
  const parsed = yaml([head, ...rest.map(tidy)].join("\n"));
  if ("value" in parsed) {
    if (typeof parsed.value === "string" && !/^["'|>]/.test(head)) problems.push(...swallowedKeys(field));
    return parsed.value;
  }
  // As in `tools: "read", "grep"`.
  const listed = oneLine && /^["']/.test(head) ? yaml(`[${head}]`) : parsed;
  if ("value" in listed) return listed.value;
  if (key) throw new BadValue(hasOpenQuote(head, rest) ? "a quote is not closed." : parsed.error);
  problems.push(...swallowedKeys(field));
  return [first, ...rest].join("\n");
}

/** Without what word processors and input methods put in. */
function tidy(line: string): string {
  if (!/[^ -~]/.test(line)) return line;
  return line
    .replaceAll(/[\t\u00a0\u3000]/g, " ")
    .replaceAll(/\p{Cf}/gu, "")
    .replaceAll(/[“”]/g, '"')
    .replaceAll(/[‘’]/g, "'");
}

/** A scalar without quotes. Null if it is empty. */
export function plain(written: string): string | null {
  const value = written.replace(/(^|\s)#.*$/s, "").trim();
  return /^(null|~|)$/i.test(value) ? null : value;
}

const yaml = remembered((written): { value: unknown } | { error: string } => {
  try {
    // The delimiter is ours, so no file can choose gray-matter's JavaScript engine. Options turn its cache off.
    const { data, content } = matter(`---\nvalue: ${written}\n---`, { language: "yaml" });
    if (content === "" && Object.keys(data).length === 1) return { value: data.value };
    return { error: "the lines below it are not part of its value. Check their indentation." };
  } catch (error) {
    return { error: `this is not valid YAML (${(error as { reason?: string }).reason ?? "nested too deeply"}).` };
  }
});

function hasOpenQuote(first: string, rest: readonly string[]): boolean {
  const whole = [first, ...rest].join("\n");
  return ['"', "'"].some((quote) => whole.split(quote).length % 2 === 0);
}

function freeText(field: Field, first: string, problems: FileProblem[]): string | null {
  const rest = field.lines.slice(1);
  const whole = [first, ...rest].join("\n").trim();
  if (/^(["']|[|>][+\d-]*\s*(#.*)?$)/m.test(whole.split("\n", 1)[0] ?? "")) {
    const parsed = yaml([first, ...rest].join("\n"));
    if ("value" in parsed && typeof parsed.value === "string") return parsed.value;
    if (/^["']/.test(whole) && !whole.includes(whole.charAt(0), 1)) throw new BadValue("a quote is not closed.");
  }
  problems.push(...swallowedKeys(field));
  let value = first.replace(/^[|>][+\d-]*$|(^|\s)#(\s.*)?$/, "").trim();
  for (const line of rest) {
    // As in YAML, an indented line continues the one above.
    if (!line.startsWith("#")) value += (/^\s+\S/.test(line) ? " " : "\n") + line.trim();
  }
  return /^(null|~|)$/.test(value.trim()) ? null : value.trim();
}
