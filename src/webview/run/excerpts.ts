import { withEllipsis } from "../../run/cut.ts";
import { headline } from "../../run/format.ts";

const LENGTH = 160;

/** The start of a Markdown text, on one line and without its commonest markup. */
export function firstWords(text: string): string {
  return plain(text.slice(0, LENGTH * 2).replace(/^#+ (.*)\n/gm, "$1: "));
}

/** The end of one that is still being written. */
export function latestWords(text: string): string {
  const tail = text.slice(-LENGTH).trimEnd();
  return plain(tail.slice(tail.lastIndexOf("\n") + 1));
}

function plain(markdown: string): string {
  return headline(withEllipsis(markdown.toWellFormed()).replace(/^#+ |(?<=^|: )[-*] |`|\*\*/gm, ""), LENGTH);
}
