import type { Link } from "../../protocol/links.ts";

// Noncharacters, which Markdown treats as letters, carry the spans of links through the parser.
const OPEN = "\uFDD1";
const LABEL = "\uFDD2";
const CLOSE = "\uFDD3";
const UNDERSCORE = "\uFDD4";
const MARKS = /\uFDD1(\d+)\uFDD2|\uFDD3/;

/** `text` from `start` to `end`, with the part of each link that lies there marked by its index. */
export function markLinks(text: string, start: number, end: number, links: readonly Link[]): string {
  const plain = (from: number, to: number): string => text.slice(from, to).replace(/[\uFDD1-\uFDD4]/g, "\uFFFD");
  let marked = "";
  let at = start;
  for (let index = firstEndingAfter(links, start); index < links.length; index++) {
    const link = links[index];
    if (!link || link.start >= end) break;
    const to = Math.min(link.end, end);
    const from = Math.max(link.start, at);
    const span = plain(from, to);
    // A mark outside `**` would stop it from opening or closing, and `__init__.py` is a name and not bold.
    let [first, last] = [0, span.length];
    while (span[first] === "*") first++;
    while (last > first && span[last - 1] === "*") last--;
    const label = span.slice(first, last).replace(/(?<!\\)_/g, UNDERSCORE);
    marked += `${plain(at, from + first)}${OPEN}${index}${LABEL}${label}${CLOSE}`;
    at = from + last;
  }
  return marked + plain(at, end);
}

function firstEndingAfter(links: readonly Link[], offset: number): number {
  let [low, high] = [0, links.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((links[middle]?.end ?? 0) > offset) high = middle;
    else low = middle + 1;
  }
  return low;
}

export interface Span {
  text: string;
  /** The index of the link that the text is part of. */
  link: number | undefined;
}

/** Divides parsed text at its marks, given the link that is open before it. The last span's link is open after it. */
export function spansOf(marked: string, open: number | undefined): Span[] {
  const parts = marked.replaceAll(UNDERSCORE, "_").split(MARKS);
  const spans: Span[] = [];
  for (let at = 0; at < parts.length; at += 2) {
    const index = parts[at - 1];
    spans.push({ text: parts[at] ?? "", link: at === 0 ? open : index === undefined ? undefined : Number(index) });
  }
  return spans;
}
