import { basename } from "node:path";
import type { Link } from "../../protocol/links.ts";

/** Markdown that is safe to show, or a reference to show as an anchor. */
export type Piece = string | Link;

const CODE_SPAN = /(?<!`)(?<ticks>`+)(?!`).{1,1000}?(?<!`)\k<ticks>(?!`)/;
const WRITTEN_LINK = /!?\[(?<label>[^[\]\n]{0,300})\]\((?<target>[^()\s]{0,2000})\)/;
const SPAN = new RegExp(`\\\\[!-/:-@[-\`{-~]|${CODE_SPAN.source}|${WRITTEN_LINK.source}`, "g");
const TOKEN = new RegExp(`${SPAN.source}|[\\\\[\\]<\`$]|~{3,}|!(?=!?\\[|$)`, "g");
/** A host with `_` could be one of the addresses that the chat keeps for its own widgets. */
const WEB_ADDRESS = /^https?:\/\/[a-z\d][a-z\d.:-]*(?:[/?#][\w\-./?#%&=+~:@,;]*)?$/i;
const FENCE = /^(?<indent>[ \t]*)(?<marks>`{3,}(?!.*`)|~{3,})[ \t]*(?<language>[\w+#.-]*)/s;

/** Any text, as one line of Markdown that shows just that text. */
export function literal(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[\\`*_[\]<|$~#!&]/g, escape);
}

/** Undoes our escapes, for a model that reads what the chat showed. */
export function unescape(markdown: string): string {
  return markdown
    .replace(/\\([\\*_[\]|$~#!&])|\u200b/g, "$1")
    .replaceAll("&lt;", "<")
    .replaceAll("&#96;", "`");
}

/** A bare address would swallow a backslash before `<`, and the chat counts even an escaped backtick as code. */
function escape(character: string): string {
  if (character === "<") return "&lt;";
  return character === "`" ? "&#96;" : `\\${character}`;
}

/**
 * How much of a reply that is still streaming can be shown, since the chat takes nothing back: whole lines and
 * sentences, or when the model has `stalled`, whole words. No code span, link or reference is cut in two.
 */
export function showable(text: string, from: number, stalled: boolean): number {
  const lineStart = text.lastIndexOf("\n") + 1;
  const start = Math.max(from, lineStart);
  if (/^\s*(```|~~~|[`~]*\s*$)/.test(text.slice(lineStart))) return start;

  const masked = text.slice(start).replace(SPAN, (span) => "/".repeat(span.length));
  const open = masked.search(/`|\[(?![^\]]{0,300}\][^(])|\((?![^)]{0,300}\))/);
  const settled = open === -1 ? masked : masked.slice(0, open);
  const reach = stalled ? /^(?:.* )?\p{L}+[,.?…]*$|^.* /su : /^.*(?:[.?!] |[。？！])/su;
  return start + (reach.exec(settled)?.[0].length ?? 0);
}

/**
 * Rewrites a model's Markdown, piece by piece, so that it holds no image, no HTML and no link but to the web. Fences
 * are written afresh, in a form that every parser reads as code wherever it stands.
 */
export class SafeMarkdown {
  #fence: { indent: string; marks: string } | undefined;
  #midLine = false;

  get inFence(): boolean {
    return this.#fence !== undefined;
  }

  /** `text` ends where `showable` allows and has no carriage return. `links` count from its start. */
  write(text: string, links: readonly Link[] = []): Piece[] {
    const pieces: Piece[] = [];
    let next = 0;
    for (const { 0: line, index } of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
      const first = next;
      while ((links[next]?.start ?? Infinity) < index + line.length) next++;
      const inLine = links.slice(first, next).map((link) => shift(link, index));
      const code = this.#code(line);
      for (const piece of code === undefined ? prose(line, inLine) : [code]) {
        const last = pieces.at(-1);
        if (typeof piece === "string" && typeof last === "string") pieces[pieces.length - 1] = last + piece;
        else if (piece !== "") pieces.push(piece);
      }
      this.#midLine = !line.endsWith("\n");
    }
    return pieces;
  }

  /** Closes whatever the text left open. */
  end(): string {
    const closing = this.#fence ? `${this.#midLine ? "\n" : ""}${this.#fence.indent}${this.#fence.marks}` : "";
    this.#fence = undefined;
    this.#midLine = false;
    return `${closing}\n\n`;
  }

  #code(line: string): string | undefined {
    const found = this.#midLine ? undefined : FENCE.exec(line)?.groups;
    if (!this.#fence) {
      if (!found) return undefined;
      const { indent = "", marks = "", language = "" } = found;
      this.#fence = { indent: indent.replaceAll("\t", "    "), marks };
      return `\n${this.#fence.indent}${marks}${language}${line.endsWith("\n") ? "\n" : ""}`;
    }
    const { indent, marks } = this.#fence;
    // The chat takes its own tags out of code blocks too.
    const shown = line.replaceAll("<vscode_", "<\u200bvscode_");
    if (this.#midLine) return shown;
    const margin = line.length - line.trimStart().length;
    if (line.startsWith(marks, margin) && /^[`~]+$/.test(line.trim()) && margin < indent.length + 4) {
      this.#fence = undefined;
      return `${indent}${marks}\n`;
    }
    return line.startsWith(indent) ? shown : indent + shown.replace(/^ +/, "");
  }
}

export function shift(link: Link, by: number): Link {
  return { ...link, start: link.start - by, end: link.end - by };
}

/** An anchor takes the place of its reference, and of a code span or written link that holds nothing else. */
function prose(line: string, links: readonly Link[]): Piece[] {
  const spans = links.length > 0 ? [...line.matchAll(SPAN)] : [];
  const pieces: Piece[] = [];
  let at = 0;
  for (const link of links) {
    const touched = spans.filter(({ 0: span, index }) => index < link.end && index + span.length > link.start);
    const start = Math.min(link.start, ...touched.map(({ index }) => index));
    const end = Math.max(link.end, ...touched.map(({ 0: span, index }) => index + span.length));
    const label = touched.find(({ groups }) => groups?.label !== undefined)?.groups?.label;
    if (start < at) {
      if (label === undefined) pieces.push(" ", link);
    } else {
      const around = line.slice(start, link.start) + line.slice(link.end, end);
      const whole = /[\p{L}\p{N}]/u.test(around) ? line.slice(start, end) : "";
      const kept = label?.includes(basename(link.files[0] ?? "")) ? "" : (label ?? whole);
      pieces.push(inline(line.slice(at, start)), kept && `${inline(kept)} `, link);
    }
    at = Math.max(at, Math.min(end, line.replace(/\n$/, "").length));
  }
  return [...pieces, inline(line.slice(at))];
}

function inline(text: string): string {
  let result = "";
  let at = 0;
  for (const { 0: token, index, groups = {} } of text.matchAll(TOKEN)) {
    result += text.slice(at, index) + rewrite(token, groups);
    at = index + token.length;
  }
  return result + text.slice(at);
}

function rewrite(token: string, { ticks, label, target = "" }: Partial<Record<string, string>>): string {
  // In a table, a `|` ends a code span early, and what follows is no longer code.
  if (ticks) return token.replace(/\](?=\()|<(?=[a-z][\w+.-]+:|vscode_)/gi, "$&\u200b");
  if (label === undefined) return token.replace(/\\?(.)/g, (_escaped, character: string) => escape(character));
  const text = literal(label.replaceAll("`", ""));
  if (WEB_ADDRESS.test(target)) return `[${text || literal(target)}](${target})`;
  return `${token.startsWith("!") ? "\\!" : ""}\\[${inline(label)}\\](${inline(target)})`;
}
