import type { Block } from "./blocks.ts";
import type { Mention } from "./mentions.ts";
import { cellsOf, HEAD } from "./outline.ts";
import type { Quote } from "./quotes.ts";
import { fieldOf, labelOf } from "./wording.ts";

const MAX_MESSAGE = 2000;
const EDGE = /^(?:[\s:：,，.;|—–→)\]-]|\*\*){1,12}/;
const LABEL = /^(?:[^\p{L}\d`[(]{1,6})?(?:\[[^\]]{1,24}\]|[^:：`—–]{1,30}?(?:[:：—–]| - )|[A-Z\d]{2,10} )/u;

/** A block's line without the places that open or close it, or are bracketed. A place within a sentence stays. */
export function wordsAround({ text, start }: Block, mentions: readonly Mention[] = []): string {
  let words = text.slice(0, MAX_MESSAGE);
  const [only] = mentions;
  if (
    only &&
    mentions.length === 1 &&
    only.start - start === 1 &&
    words.startsWith("`") &&
    words.startsWith("` - ", only.end - start)
  ) {
    return words.slice(only.end - start + "` - ".length).trim();
  }
  for (const mention of mentions.slice(0, 8).toReversed()) {
    if (mention.end - start > words.length) continue;
    const [opening, closing] = [words.slice(0, mention.start - start), words.slice(mention.end - start)];
    const ticks = words.slice(mention.start - start, mention.end - start).split("`").length - 1;
    const before = opening.replace(/[`*_]{0,3}$/, "");
    const after = closing.replace(ticks % 2 === 1 ? /^[*_]{0,2}/ : /^[`*_]{0,3}/, "");
    const edge = before.slice(-8);
    if (/[([]$/.test(edge) && /^[)\]]/.test(after)) words = before.slice(0, -1).trimEnd() + after.slice(1);
    else if (/^[\s.。,)]*$/.test(after) && /(?:^|[—–:,@-]|\b(?:in|at|and))\s*$/.test(edge))
      words = before.replace(/(?: ?[—–:,@-]| (?:in|at|and))? ?$/, "");
    else if (before.length < 40 && /(?:^|[:：\]—–*.]|[A-Z][A-Z\d]|[^\p{L}\d\p{P}\s])\s*$/u.test(before))
      words = before + after.replace(EDGE, "");
  }
  return words.replace(EDGE, "").trim();
}

/** What a finding says, without its place, severity or quoted code. The first line is its title. */
export function messageOf(
  blocks: readonly Block[],
  place: Mention,
  mentions: ReadonlyMap<Block, Mention[]>,
  quotes: readonly Quote[],
): string {
  let message = "";
  for (const block of blocks) {
    const isQuoted = quotes.some((quote) => quote.blocks?.includes(block));
    if (isQuoted || block.language !== undefined || message.length > MAX_MESSAGE) continue;
    const words = wordsOf(block, block === place.block || block.field?.field === "place" ? mentions.get(block) : []);
    if (words === "") continue;
    message += `${message === "" ? "" : block.kind === "text" && /^[a-z]/.test(block.text) ? " " : "\n"}${words}`;
  }
  return message.slice(0, MAX_MESSAGE).toWellFormed() || "See the report.";
}

function wordsOf(block: Block, places: readonly Mention[] | undefined): string {
  const { columns, field, text } = block;
  if (columns) {
    const cells = cellsOf(text).filter((cell, index) => {
      const isPlace = places?.some(
        ({ start, end }) =>
          start - block.start >= cell.start &&
          end - start > cell.text.length - 12 &&
          start - block.start < cell.start + cell.text.length,
      );
      const isLabel = labelOf(cell.text.slice(0, HEAD))?.rest === "" || /^[\s#\d]*$/.test(cell.text);
      return !isPlace && !isLabel && !["severity", "place", "line", "status", "code"].includes(columns[index] ?? "");
    });
    return cells.map((cell) => cell.text.trim().replaceAll("\\|", "|")).join("\n");
  }
  const inJson = /"(?:message|title|description|issue)": ?"((?:[^"\\]|\\.){1,2000})"/.exec(
    text.slice(0, MAX_MESSAGE),
  )?.[1];
  if (inJson) return inJson.replaceAll('\\"', '"');
  if (field?.field === "severity" && places?.length)
    return unbold(wordsAround(block, places))
      .replace(/^[^:：]{1,30}[:：][^\p{L}]{0,6}\p{L}{1,20}/u, "")
      .replace(EDGE, "");
  if (field && ["severity", "status", "code", "line"].includes(field.field) && !/[a-z] [a-z]/.test(field.value))
    return "";
  if (field?.field === "severity" || (field && text.startsWith('"'))) return "";
  const words = wordsAround(block, places).replace(/^\[?F-[a-z0-9]{4}\]?[\s:-]*|^\[[ x]\] |^(?:\*\*)?\d{1,3}[.)] /, "");
  if (field && field.field !== "remedy" && field.field !== "other")
    return unbold(fieldOf(words)?.value ?? words).replace(EDGE, "");
  const bold = /^(?:\*\*)?[^*]{1,30}\*\* /.exec(words)?.[0];
  const plain = unbold(bold && labelOf(bold)?.rest === "" ? words.slice(bold.length) : words).replace(
    /^\p{Extended_Pictographic}\ufe0f? ?/u,
    "",
  );
  const label = LABEL.exec(plain)?.[0];
  const rest = label && labelOf(label)?.rest === "" ? plain.slice(label.length) : plain;
  return /^[[\]},\s]*$/.test(rest) || labelOf(rest.slice(0, HEAD))?.rest === "" ? "" : rest.replace(EDGE, "");
}

function unbold(words: string): string {
  return words.replace(/(`[^`]{0,200}`)|\*\*/g, "$1").trim();
}
