import type { Token } from "markdown-it";
import { parser } from "./parser.ts";

/** Finished blocks are frozen once they add up to this much. */
const SHORT = 1000;
/** A longer block is divided, so that no frame parses more. */
const LONG = 8000;

/** A stretch of a Markdown text that can be parsed alone. */
export interface Piece {
  start: number;
  end: number;
  /** Reopens the fence or table that the piece before was divided in. */
  prefix: string;
  /** The next piece's prefix. Absent in the last piece, the only one that can change as text is appended. */
  nextPrefix?: string;
}

export function pieceAfter(text: string, before: Piece | undefined): Piece {
  const start = before?.end ?? 0;
  const prefix = before?.nextPrefix ?? "";
  const rest = { start, end: text.length, prefix };
  if (text.length - start <= SHORT) return rest;

  const window = prefix + text.slice(start, start + LONG);
  // What an unfinished line will turn out to be is not known yet.
  const lines = window.match(/[^\r\n]*(?:\r\n|\r(?!$)|\n)/gy) ?? [];
  const tokens: Token[] = [];
  parser.block.parse(lines.join("").replace(/\r\n?/g, "\n"), parser, {}, tokens);
  const offsetOf = (line: number): number => lines.slice(0, line).join("").length;
  const upTo = (offset: number, nextPrefix = ""): Piece => ({
    ...rest,
    end: start + offset - prefix.length,
    nextPrefix,
  });
  const lastStart = (level: number): number =>
    offsetOf(tokens.findLast((token) => token.level === level && token.map)?.map?.[0] ?? 0);

  const lastBlock = lastStart(0);
  if (lastBlock > prefix.length) return upTo(lastBlock);
  if (text.length - start <= LONG) return rest;

  const [block] = tokens;
  if (block?.type.endsWith("list_open") && lastStart(1) > 0) return upTo(lastStart(1));
  const opening = block?.type === "fence" ? 1 : block?.type === "table_open" ? 2 : 0;
  const isOpen = block?.map?.[1] === lines.length && !(opening === 1 && isClosed(block));
  const reopen = isOpen ? lines.slice(0, opening).join("") : "";
  const wholeLines = offsetOf(lines.length);
  const end = wholeLines > prefix.length ? wholeLines : wordEnd(window);
  return upTo(end, reopen.length < SHORT ? reopen : "");
}

/** A closed fence spans two lines more than its content has. */
function isClosed({ map, content }: Token): boolean {
  return map !== null && map[1] - map[0] > content.split("\n").length;
}

function wordEnd(window: string): number {
  const space = window.lastIndexOf(" ") + 1;
  if (space > window.length - SHORT) return space;
  return /[\uD800-\uDBFF]$/.test(window) ? window.length - 1 : window.length;
}
