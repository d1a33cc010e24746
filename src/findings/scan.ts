import type { Work } from "../system/pace.ts";
import { LINE_WORD, linesAfter, type LineSpan, readRanges } from "./line-numbers.ts";
import type { Resolver } from "./resolve.ts";

/** A file's name, with no `files` if it does not exist; or lines whose file is named elsewhere. */
export type Sighting =
  | { kind: "name"; start: number; end: number; files: readonly string[]; lines: LineSpan[] }
  | { kind: "lines"; start: number; end: number; lines: LineSpan[] };

const CJK = String.raw`\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af`;
const STOPS = String.raw`\s\x60"'*|<>,;:#()[\]{}!?=«»\u2010-\u2027\u2190-\u2bff\u3000-\u303f\ud800-\udfff\ufe0f\uff01-\uff0f\uff1a-\uff20`;
const CJK_LINES = String.raw`第 ?(?=\d[\d\s~～至到第,，、和–-]{0,24}行)`;
/** Chinese, Japanese and Korean put no space after a name, so there an extension ends it. */
const LETTER = String.raw`[^${STOPS}${CJK}]|(?<!\.[a-z\d]{1,8})(?!${CJK_LINES})[${CJK}]`;
/** Route folders such as `(main)` and `[id]`, as opposed to brackets around a name. */
const GROUP = String.raw`(?:\([^${STOPS}/]{1,60}\)|\[\[?[^${STOPS}/]{1,60}\]\]?)(?=[/\\[]|\.?[a-z\d]|-\[)`;
/** Words that can be neither a name nor a word for "line" are passed over in one step. */
const PROSE = String.raw`(?:(?!l|ze|ri|st)[a-z]{1,30}(?<!file|readme|changelog|codeowners|notice|build|workspace)[.,]? |- ){1,100}`;
/** Its groups are a Markdown link's label and its target with or without `<>`, text to pass over, and a word for "line". */
const TOKENS = new RegExp(
  [
    String.raw`!?\[((?:[^[\]\n]|\[[^[\]\n]{0,60}\]){1,300})\]\((?:<([^<>\n]{1,500})>|((?:[^()[\]\n"]|[([][^()[\]\n]{0,60}[)\]]){1,500}))(?: ?"[^"\n]{0,200}")?\)`,
    String.raw`((?!file:|vscode:)[a-z]{2,12}://[^\s<>\x60"|)\]]*|${PROSE})`,
    String.raw`(${LINE_WORD}|${CJK_LINES}|(?<=^|[\s(\x60]):(?=\d)|#?(?=L\d))(?=\D{0,16}\d)`,
    String.raw`(?:file://(?:localhost)?|vscode://file)?(?:/?[a-z]:(?=[/\\]))?(?:${LETTER}|${GROUP}){1,1024}`,
  ].join("|"),
  "gi",
);
const HAS_EXTENSION = /\.[a-z\d_+-]{0,20}[a-z][a-z\d_+-]{0,20}$/i;
const CONVENTIONAL = /^(?:[A-Z][a-z]{1,12}file|LICEN[CS]E|README|CHANGELOG|CODEOWNERS|NOTICE|BUILD|WORKSPACE)$/;
const LEADING_CJK = new RegExp(`^[^/\\\\]{0,40}[${CJK}]`);
const QUOTES = new Map<string | undefined, string>(
  Object.entries({ "`": "`", '"': '"', "'": "'", "*": "*", "”": "“", "’": "‘", "」": "「" }),
);

/** Every name of a file and every line number in a text, in order. */
export function* scan(text: string, resolver: Resolver): Work<Sighting[]> {
  const found: Sighting[] = [];
  const searched = endOfSigns(text);
  for (let at = 0, count = 1; ; count++) {
    if (count % 64 === 0) yield;
    if (at >= searched) return found;
    TOKENS.lastIndex = at;
    const match = TOKENS.exec(text);
    if (!match) return found;
    const label = match[1];
    const passed = match[4];
    const lead = match[5];
    const start = match.index;
    const end = TOKENS.lastIndex;
    let sighting: Sighting | undefined;
    if (label !== undefined)
      sighting = yield* markdownLink(text, start, end, label, match[2] ?? match[3] ?? "", resolver);
    else if (lead !== undefined) sighting = looseLines(text, start, end);
    if (label === undefined && passed === undefined && !sighting) {
      const token = lead === undefined ? match[0] : (/^[\w.@/-]+/.exec(text.slice(start, start + 300))?.[0] ?? "");
      sighting = name(text, start, token, found.at(-1)?.end ?? 0, resolver);
      at = start + token.length;
    }
    if (sighting) found.push(sighting);
    at = Math.max(at, start + 1, end, sighting?.end ?? 0);
  }
}

/** Where the last thing that could belong to a name or a number ends. Most lines close with plain words. */
function endOfSigns(text: string): number {
  let end = text.endsWith(".") ? text.length - 1 : text.length;
  while (end > 0 && " abcdefghijklmnopqrstuvwxyz,".includes(text.charAt(end - 1))) end--;
  return end;
}

function looseLines(text: string, start: number, from: number): Sighting | undefined {
  const lines = readRanges(text, from, from > start + 1 || text[start] === "第");
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last) return undefined;
  const after = text.slice(last.end, last.end + 12);
  // `line1.ts` and `L10n/` are names; `L2 cache` and a port such as ` :8080` are not lines.
  if (/^(?:\.[a-z]|[/_]| cache| norm| regulari)/i.test(after) || (from === start && text[start] === "l"))
    return undefined;
  if (text[start] === ":" && text[start - 1] !== "`" && first.line >= 3000) return undefined;
  first.start = start;
  last.end += /^ ?行/.exec(after)?.[0].length ?? 0;
  return { kind: "lines", start, end: last.end, lines };
}

function* markdownLink(
  text: string,
  start: number,
  end: number,
  label: string,
  target: string,
  resolver: Resolver,
): Work<Sighting | undefined> {
  if (text[start] === "!") return undefined;
  const isWeb = /^(?:https?|mailto|command):/i.test(target);
  const [, path = "", place = ""] = /^(.*?)((?:#|:L?\d).*)?$/.exec(target.trim()) ?? [];
  const inLabel = yield* scan(label, resolver);
  const named = inLabel.find((each) => each.kind === "name");
  const labelLines = inLabel.find(({ lines }) => lines.length > 0)?.lines ?? [];
  const targetFiles = isWeb || path === "" ? [] : resolver.resolve(path);
  // A link to the web stays one, unless its label is a place in the code.
  const files = targetFiles.length > 0 ? targetFiles : named && (!isWeb || labelLines.length > 0) ? named.files : [];
  if (files.length === 0) return isWeb ? undefined : { kind: "name", start, end, files, lines: [] };
  const [inTarget] = isWeb ? [] : linesAfter(place, 0);
  const [inText] = labelLines;
  const inside = inTarget && !(inText?.line === inTarget.line && inText.endLine) ? inTarget : inText;
  if (inside) return { kind: "name", start, end, files, lines: [{ ...inside, start, end }] };
  const lines = linesAfter(text, end);
  return { kind: "name", start, end: lines.at(-1)?.end ?? end, files, lines };
}

/** `floor` is where the sighting before this one ends. */
function name(text: string, start: number, token: string, floor: number, resolver: Resolver): Sighting | undefined {
  const next = text[start + token.length];
  const marked = next === ":" || next === "#" || next === "`";
  if (!marked && !/[./\\]./.test(token) && !CONVENTIONAL.test(token.replace(/\.$/, ""))) return undefined;
  const trimmed = /@|[._~\\-]$/.test(token) ? token.replace(/(?:@L?\d{1,7}(?:-\d{1,7})?)?[._~\\-]{0,6}$/, "") : token;
  // What is left of a pattern such as `**/Dockerfile` or `*.env`.
  if (trimmed === "" || (text[start - 1] === "*" && /^\/[^/]*$/.test(trimmed))) return undefined;
  const end = start + trimmed.length;
  const lines = linesAfter(text, end);
  const looksLikeFile = HAS_EXTENSION.test(trimmed.slice(-44)) || CONVENTIONAL.test(trimmed);
  const isPath = /[/\\]/.test(trimmed);
  if (!looksLikeFile && !isPath && lines.length === 0) return undefined;

  const last = lines.at(-1)?.end ?? end;
  const quoted = quotedFrom(text, start, end, last, floor);
  let from = quoted !== start && resolver.resolve(text.slice(quoted, end)).length > 0 ? quoted : start;
  let files = resolver.resolve(from === start ? trimmed : text.slice(from, end));
  if (files.length === 0) {
    for (from of otherStarts(text, start, end, resolver.hasSpaces ? floor : start)) {
      files = resolver.resolve(text.slice(from, end), true);
      if (files.length > 0) break;
    }
  }
  if (files.length > 0) return { kind: "name", start: from, end: last, files, lines };
  const missing =
    looksLikeFile &&
    (isPath || lines.length > 0 || /\.(?:[a-z]{1,2}|[jt]sx|java|json|cpp|php|vue)$/.test(trimmed.slice(2)));
  return missing ? { kind: "name", start, end: last, files: [], lines } : undefined;
}

/** Where the quotes or backticks that close after a name, or after its lines, were opened. */
function quotedFrom(text: string, start: number, end: number, last: number, floor: number): number {
  const opener = QUOTES.get(text[end]) ?? QUOTES.get(text[last]);
  if (!opener || text[start - 1] === opener) return start;
  const before = text.slice(Math.max(floor, start - 160), start);
  return before.includes(opener) ? start - before.length + before.lastIndexOf(opener) + 1 : start;
}

/** Where else a name may begin: after emphasis, after prose that has no spaces, or a few words earlier. */
function otherStarts(text: string, start: number, end: number, floor: number): number[] {
  const token = text.slice(start, end);
  const decoration = /^(?:[_~]{1,3}|-{1,2}|\[[^\]]{1,60}\])(?=[^/\\])/.exec(token)?.[0].length;
  const starts = decoration ? [start + decoration] : [];
  const prose = text[start - 1] === "`" ? 0 : (LEADING_CJK.exec(token)?.[0].length ?? 0);
  for (let cut = 1; cut <= prose; cut++) if (!/[/\\.]/.test(token[cut] ?? "/")) starts.push(start + cut);

  const limit = Math.max(floor, start - 160);
  for (let from = start, words = 0; words < 4 && from > limit && text[from - 1] === " "; words++) {
    const stop = --from;
    while (from > limit && !" \t\n`\"'*|([,;".includes(text.charAt(from - 1))) from--;
    if (from === stop) break;
    starts.push(from);
  }
  return starts;
}
