import type { Block } from "./blocks.ts";
import type { Mention } from "./mentions.ts";
import { cellsOf } from "./outline.ts";
import type { Lines, Source } from "./source.ts";
import { squeeze } from "./source.ts";

export interface Quote {
  lines: string[];
  /** It is presented as the code at fault, so that its absence counts. Other code in a sentence may be anything. */
  firm: boolean;
  /** It is offered as the fix, so that it says nothing of where the fault is. */
  proposed?: boolean;
  /** The blocks that hold nothing but this quote. */
  blocks?: Block[];
}

const MAX_QUOTES = 8;
const MAX_QUOTE_CHARS = 4000;
const PROPOSES =
  /\b(?:fix(?:ed)?|suggest\w*|instead|should (?:be|read)|use|try|replace\w*|change\w* (?:it |this )?to|with|add|consider|e\.g\.|for example|example|after|better|prefer|like(?: this| so)?|output|repro\w*)\b[\s:*,]*$|(?:建议|改为|修复)[^。]{0,6}$/i;
const PROPOSAL_LEADS =
  /^\W{0,4}(?:fix|suggest\w*|instead|use|try|replace|change|add|consider|better|prefer)\b.{0,120}:\W{0,2}$|\. \W{0,2}(?:add|use|try|consider|recommended)\b(?:[^.]|\.\w){0,120}:\W{0,2}$/i;
/** What follows is code that the place lacks, and that the file may well have elsewhere. */
const CONTRASTS = /\b(?:such as|unlike|already (?:does|has|uses|calls)|(?:without|never|not|should) call(?:s|ing)?) $/i;
const NOT_SOURCE = /^(?:suggestion|text|txt|console|output|log|shell-session)$/;
const WHOLE_SPAN = /^(`{1,2})([^`].*?)\1[.,]?$/;
const CODE_SPAN = /``(.{1,300}?)``|`([^`]{1,300})`/g;

function looksLikeCode(text: string): boolean {
  const sentence = /(?:\b[a-z]{2,20} ){5}|[a-z)`]\.$|`/i.test(
    text.replace(/"[^"]{0,200}"|'[^']{0,200}'|(?:\/\/|# ).*/g, ""),
  );
  return (
    !sentence && /[;{}]$|[\w\])] ?[-+*/|&:!=<>]?= ?\S|\w\(|^(?:return|import|throw|raise|if|for|while) /.test(text)
  );
}

/** The code that a finding quotes, as opposed to the code that it proposes. */
export function quotesIn(blocks: readonly Block[], place: Mention): Quote[] {
  const quotes: Quote[] = [];
  let proposing = false;
  for (const block of blocks) {
    if (quotes.length >= MAX_QUOTES) break;
    const { kind, field, language, columns } = block;
    const text = block.text.slice(0, MAX_QUOTE_CHARS);
    if (kind === "code") {
      const lines = fencedLines(text, language === "diff");
      if (language !== "suggestion")
        quotes.push({
          lines,
          firm: !proposing && !NOT_SOURCE.test(language ?? "") && language !== "diff",
          proposed: proposing && !(language === "diff" && /^[ \t]{0,40}-(?!--)/m.test(text)),
          blocks: [block],
        });
      continue;
    }
    if (language !== undefined) continue;
    const value =
      field?.field === "code"
        ? field.value
        : columns?.includes("code")
          ? cellsOf(text)[columns.indexOf("code")]?.text
          : undefined;
    const alone = (value ?? text).trim();
    const span = alone.includes("`", alone.length - 2) ? WHOLE_SPAN.exec(alone)?.[2] : undefined;
    const setOff =
      value !== undefined || kind === "quote" || kind === "text" || (span !== undefined && block !== blocks[0]);
    if (setOff && alone !== "" && (block !== place.block || columns)) {
      const firm = !proposing && (span !== undefined || looksLikeCode(alone));
      const last = quotes.at(-1);
      const continues = firm && last?.firm && last.blocks?.at(-1)?.kind === kind && kind !== "row";
      if (continues) {
        last.lines.push(span ?? alone);
        last.blocks?.push(block);
      } else
        quotes.push({
          lines: [span ?? alone],
          firm,
          proposed: proposing,
          blocks: firm && !columns ? [block] : undefined,
        });
      if (firm || (proposing && span !== undefined)) continue;
    }
    if (field?.field !== "remedy") quotes.push(...inlineQuotes(block, text, place));
    if (kind !== "quote")
      proposing = field?.field === "remedy" || PROPOSES.test(text.slice(-40)) || PROPOSAL_LEADS.test(text);
  }
  return quotes.slice(0, MAX_QUOTES);
}

function inlineQuotes(block: Block, text: string, place: Mention): Quote[] {
  const placeEnd = block === place.block ? place.end - block.start : -Infinity;
  // Most lines have no code in them but their place.
  if (!text.includes("`", text.indexOf("`") + 1 === place.start - block.start ? Math.max(0, placeEnd + 1) : 0))
    return [];
  return [...text.matchAll(CODE_SPAN)].slice(0, MAX_QUOTES).flatMap((match) => {
    const [from, code] = [match.index, match[1] ?? match[2] ?? ""];
    const isPlace = from < placeEnd && from + match[0].length > place.start - block.start;
    const lead = text.slice(Math.max(0, from - 24), from);
    if (isPlace || PROPOSES.test(lead) || CONTRASTS.test(lead)) return [];
    const besidePlace = from >= placeEnd && from - placeEnd < 8 && !/\p{L}/u.test(text.slice(placeEnd, from));
    const closes = from + match[0].length >= text.length - 1 && /[:—–-] $/.test(text.slice(0, from));
    return [{ lines: [code], firm: (besidePlace || closes) && looksLikeCode(code) && /\S \S|;$/.test(code) }];
  });
}

function fencedLines(code: string, isDiff: boolean): string[] {
  const lines = code.split("\n");
  if (!isDiff) return lines;
  // A proposed patch removes the code at fault; a hunk of the reviewed change adds it.
  return lines.filter((line) => /^\s*[-+](?![-+]{2})/.test(line)).map((line) => line.trimStart().slice(1));
}

/** Where a finding belongs in a file, given the lines that it names. `quoted` is set if a quote was found there. */
export function checkPlace(
  source: Source,
  named: Partial<Lines>,
  quotes: readonly Quote[],
): Partial<Lines> & { unconfirmed?: boolean; quoted?: boolean } {
  const { line = 1, endLine = line } = named;
  const isNamed = (found: Lines): boolean =>
    named.line !== undefined && found.line <= endLine && (found.endLine ?? found.line) >= line;
  const search = (needles: readonly string[]): Lines | undefined => {
    const found = needles.map((needle) => source.nearest(needle, line, endLine));
    return found.find((each) => each && isNamed(each)) ?? found.find(Boolean);
  };
  const firm = quotes
    .filter((quote) => quote.firm)
    .map(needlesOf)
    .filter((needles) => needles.length > 0);
  for (const needles of firm) {
    const found = search(needles);
    if (found) return { ...(isNamed(found) ? named : found), quoted: true };
  }
  const loose = quotes.filter((quote) => !quote.firm).map((quote) => ({ quote, found: search(needlesOf(quote)) }));
  if (loose.some(({ found }) => found && isNamed(found))) return { ...named, unconfirmed: firm.length > 0 };
  // A name alone may be anywhere in the file, so only an expression that occurs once moves a finding.
  const telling = loose.find(({ quote, found }) => {
    const code = quote.lines.join("");
    return (
      found &&
      !quote.proposed &&
      /[\w)\]] ?[^\w\s.$(] ?\S|\w\([^)]|\w \w/.test(code) &&
      code.length >= 8 &&
      source.occursOnce(squeeze(code))
    );
  });
  if (telling?.found && firm.length === 0) return { ...telling.found, quoted: true };
  return { ...named, unconfirmed: firm.length > 0 || line > source.lineCount };
}

/** The whole quote, then its longest pieces, since models cut, annotate and number what they quote. */
function needlesOf({ lines }: Quote): string[] {
  const plain = lines.map((line) => line.replace(/^\s*(?:>\s*)?L?\d{1,7}(?:: ?|\s*[|│→]|\t| {2})/, ""));
  const pieces = plain
    .flatMap((line) => [
      line,
      ...line
        .replace(/^\s*[-+>] ?/, "")
        .replace(/(?:\s(?:\/\/|#)|\s<-|←).*/, "")
        .replace(/^"(.*)"$/, "$1")
        .split(/\.\.\.(?![\w[{])|…/),
    ])
    .map((piece) => squeeze(piece).replace(/[;,]$/, ""))
    .filter((piece) => piece.length >= 6);
  const longest = [...new Set(pieces)].toSorted((a, b) => b.length - a.length).slice(0, 4);
  const whole = squeeze(plain.join(""));
  return /[\p{L}\d]/u.test(whole) ? [...new Set([whole, ...longest])] : [];
}
