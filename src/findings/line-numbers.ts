/** Lines that a text names, and the span of the text that names them. */
export interface LineSpan {
  start: number;
  end: number;
  line: number;
  endLine?: number;
}

// Every repetition is bounded, so that reading at one position takes constant time.
const WORD = String.raw`(?:lines?(?:\(s\))?(?:[ _]?(?:numbers?|range|start|no\.))?|start_?line|lns?\.?|ll?\.|zeilen?|lignes?|l[ií]neas?|linhas?|rig[ah]e?|строк[аие]?|行号?|라인)`;
const ABOUT = String.raw`(?:[~≈] ?|(?:approx\.?|approximately|about|around|roughly) )?`;
const CLOSE = String.raw`[\x60*_"'”’\]]{0,4}`;
export const LINE_WORD = String.raw`${WORD}[*_"]{0,2} ?[:：=#]?[*_]{0,2} ?[\x60"[]?(?=${ABOUT}L?\d)`;

const RANGE = new RegExp(
  String.raw`${ABOUT}L?(?<line>\d{1,7})(?:(?::|C|,? col(?:umn)?\.? )\d{1,4}(?:-\d{1,4}(?![\d:]))?)?` +
    String.raw`(?:(?<dash>\x60?[-‐–—−~～…]\x60?|\.\.[.=]?|-[->]| [-–—~] | (?:to|through|thru) (?:line )?|,\s?"?end_?line"?: ?|(?<=between lines \d{1,7}) and | ?行? ?[至到] ?第? ?)~?L?(?<endLine>\d{1,7})(?:[:C]\d{1,4})?)?` +
    String.raw`(?!\d|\.\d|%|[a-eg-z]|f(?!f\b))`,
  "iy",
);
const MORE = /(?:\+|ff)?(?: ?行)?\x60?(?:[,，、/;] ?(?:and |& )?| (?:and|&) | ?[和及] ?)(?:\x60?:|\x60|第)?/y;
const PLAIN = /:[1-9]\d{0,6}(?=\x60?(?:$| - \D|\.\s)|\n)/y;
const WORD_FOLLOWS = / ?[a-z]/iy;
const UNIT_FOLLOWS = /\+? (?:lines?|loc|bytes|[km]b|ms|times|files?|tests?|callers?|places|issues?|more)\b/iy;

/** How numbers are tied to the name before them. `after` must follow the numbers. */
const FORMS: { before: RegExp; after?: RegExp; worded?: boolean }[] = [
  { before: new RegExp(String.raw`${CLOSE}(?:[:：]\[?|#(?:lines?-?)?|@)(?=[~L]?\d)`, "iy") },
  { before: /:[a-z_$][\w$.]{0,60}(?:\(\))?:(?=\d)/iy },
  {
    before: new RegExp(
      String.raw`${CLOSE}(?:[,，:：]| ?[-–—@→])?${CLOSE} {0,2}[(（[]?[*_\x60]{0,2}(?:(?:at|on|in|around|near|from|see|starting at|approx\.?) ){0,2}~?(?:${LINE_WORD}|#?(?=L\d))`,
      "iy",
    ),
    worded: true,
  },
  {
    before: new RegExp(String.raw`${CLOSE}[,，:：]? ?(?:文件)?[的中の의]{0,2} ?[(（]?第? ?`, "y"),
    after: / ?(?:行目?|번째 줄|행)/y,
    worded: true,
  },
  { before: new RegExp(String.raw`${CLOSE} ?[(（[]:?`, "y"), after: /\+?[)）\]]/y },
  { before: new RegExp(String.raw`${CLOSE}(?: ?: | :| @ ?)\x60?`, "y"), after: /(?! ?[a-z])/iy },
  { before: new RegExp(String.raw`${CLOSE} (?=\d{1,7}[-–]\d)`, "y"), after: /(?! ?[a-z]|-\d)/iy },
];

function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

/** A list such as `10-20, 80`. Unless a word has announced lines, `, 3 callers` is not part of it. */
export function readRanges(text: string, from: number, worded: boolean): LineSpan[] {
  const spans: LineSpan[] = [];
  for (let at: number | undefined = from; at !== undefined && spans.length < 200;) {
    RANGE.lastIndex = at;
    const match = RANGE.exec(text);
    if (!match?.groups) break;
    const line = Number(match.groups.line);
    const last = Number(match.groups.endLine ?? 0);
    let end = RANGE.lastIndex;
    const counts = endOf(UNIT_FOLLOWS, text, end) !== undefined;
    const inProse = !worded && endOf(WORD_FOLLOWS, text, end) !== undefined;
    if (spans.length > 0 && (counts || (inProse && !last && text[at - 1] === " "))) break;
    const isRange = last > line && !(match.groups.dash?.startsWith(" ") && (counts || inProse));
    if (!isRange && last !== line && match.groups.dash) end = at + match[0].lastIndexOf(match.groups.dash);
    spans.push({ start: at, end, line: Math.max(1, line), ...(isRange && { endLine: last }) });
    at = endOf(MORE, text, end);
  }
  return spans;
}

/** The lines that are given right after a file's name, which ends at `at`. */
export function linesAfter(text: string, at: number): LineSpan[] {
  // The usual `:42`, with nothing after it that could go on, needs none of the forms.
  const plain = text[at] === ":" ? endOf(PLAIN, text, at) : undefined;
  if (plain !== undefined) return [{ start: at + 1, end: plain, line: Number(text.slice(at + 1, plain)) }];
  if (!/\d/.test(text.slice(at, at + 70))) return [];
  for (const { before, after, worded = false } of FORMS) {
    const from = endOf(before, text, at);
    const spans = from === undefined ? [] : readRanges(text, from, worded);
    const [first, last] = [spans[0], spans.at(-1)];
    if (!first || !last) continue;
    const end = after ? endOf(after, text, last.end) : last.end;
    if (end === undefined) continue;
    // The compilers' `file(12,5)` is a line and a column.
    if (text[at] === "(" && spans.length === 2 && !first.endLine && !last.endLine) return [{ ...first, end }];
    const closesBracket = spans.length === 1 && /[(（[][^)）\]]*[)）\]]$/.test(text.slice(at, last.end + 1));
    last.end = closesBracket ? last.end + 1 : worded ? end : last.end;
    return spans;
  }
  return [];
}
