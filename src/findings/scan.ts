import { LINE_WORD, linesAfter, type LineSpan, readRanges } from "./line-numbers.ts";
import type { Work } from "./pace.ts";

/** The existing files that a name may mean. A `guess` is not worth asking the disk about. */
export type Resolve = (name: string, guess?: boolean) => readonly string[];

/** A file's name, with no `files` if it does not exist; or lines whose file is named elsewhere. */
export type Sighting =
  | { kind: "name"; start: number; end: number; files: readonly string[]; lines: LineSpan[]; whole?: boolean }
  | { kind: "lines"; start: number; end: number; lines: LineSpan[] };

const CJK = String.raw`\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af`;
const STOPS = String.raw`\s\x60"'*|<>,;:#()[\]{}!?=«»\u2010-\u2027\u2190-\u2bff\u3000-\u303f\ud800-\udfff\ufe0f\uff01-\uff0f\uff1a-\uff20`;
const CJK_LINES = String.raw`第 ?(?=\d[\d\s~～至到第,，、和–-]{0,24}行)`;
/** Chinese, Japanese and Korean put no space after a name, so there an extension ends it. */
const LETTER = String.raw`[^${STOPS}${CJK}]|(?<!\.[a-z\d]{1,8})(?!${CJK_LINES})[${CJK}]`;
/** Route folders such as `(main)` and `[id]`, as opposed to brackets around a name. */
const GROUP = String.raw`(?:\([^${STOPS}/]{1,60}\)|\[\[?[^${STOPS}/]{1,60}\]\]?)(?=[/\\[]|\.?[a-z\d]|-\[)`;
const TOKENS = new RegExp(
  [
    String.raw`!?\[(?<label>(?:[^[\]\n]|\[[^[\]\n]{0,60}\]){1,300})\]\((?:<(?<spaced>[^<>\n]{1,500})>|(?<target>(?:[^()[\]\n"]|[([][^()[\]\n]{0,60}[)\]]){1,500}))(?: ?"[^"\n]{0,200}")?\)`,
    String.raw`(?<url>(?!file:|vscode:)[a-z]{2,12}://[^\s<>\x60"|)\]]*)`,
    String.raw`(?<lead>${LINE_WORD}|${CJK_LINES}|(?<=^|[\s(\x60]):(?=\d)|#?(?=L\d))(?=\D{0,16}\d)`,
    String.raw`(?:file://(?:localhost)?|vscode://file)?(?:/?[a-z]:(?=[/\\]))?(?:${LETTER}|${GROUP}){1,1024}`,
  ].join("|"),
  "gi",
);
const HAS_EXTENSION = /\.[a-z\d_+-]{0,20}[a-z][a-z\d_+-]{0,20}$/i;
const CONVENTIONAL = /^(?:[A-Z][a-z]{1,12}file|LICEN[CS]E|README|CHANGELOG|CODEOWNERS|NOTICE|BUILD|WORKSPACE)$/;
const LEADING_CJK = new RegExp(`^[^/\\\\]{0,40}[${CJK}]`);
const QUOTES: Record<string, string> = { "`": "`", '"': '"', "'": "'", "*": "*", "”": "“", "’": "‘", "」": "「" };

/** Every name of a file and every line number in a text, in order. */
export function* scan(text: string, resolve: Resolve): Work<Sighting[]> {
  const found: Sighting[] = [];
  for (let at = 0, count = 1; ; count++) {
    if (count % 64 === 0) yield;
    TOKENS.lastIndex = at;
    const match = TOKENS.exec(text);
    if (!match) return found;
    const { label, spaced, target, url, lead } = match.groups ?? {};
    const [start, end] = [match.index, TOKENS.lastIndex];
    let sighting: Sighting | undefined;
    if (label !== undefined) sighting = yield* markdownLink(text, start, end, label, spaced ?? target ?? "", resolve);
    else if (lead !== undefined) sighting = looseLines(text, start, end);
    if (label === undefined && url === undefined && !sighting) {
      const token = lead === undefined ? match[0] : (/^[\w.@/-]+/.exec(text.slice(start, start + 300))?.[0] ?? "");
      sighting = name(text, start, token, found.at(-1)?.end ?? 0, resolve);
      at = start + token.length;
    }
    if (sighting) found.push(sighting);
    at = Math.max(at, start + 1, end, sighting?.end ?? 0);
  }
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
  resolve: Resolve,
): Work<Sighting | undefined> {
  if (text[start] === "!") return undefined;
  const isWeb = /^(?:https?|mailto|command):/i.test(target);
  const [, path = "", place = ""] = /^(.*?)((?:#|:L?\d).*)?$/.exec(target.trim()) ?? [];
  const inLabel = yield* scan(label, resolve);
  const named = inLabel.find((each) => each.kind === "name");
  const labelLines = inLabel.find(({ lines }) => lines.length > 0)?.lines ?? [];
  const targetFiles = isWeb || path === "" ? [] : resolve(path);
  // A link to the web stays one, unless its label is a place in the code.
  const files = targetFiles.length > 0 ? targetFiles : named && (!isWeb || labelLines.length > 0) ? named.files : [];
  if (files.length === 0) return isWeb ? undefined : { kind: "name", start, end, files, lines: [] };
  const [inTarget] = isWeb ? [] : linesAfter(place, 0);
  const [inText] = labelLines;
  const inside = inTarget && !(inText?.line === inTarget.line && inText.endLine) ? inTarget : inText;
  if (inside) return { kind: "name", start, end, files, lines: [{ ...inside, start, end }], whole: true };
  const lines = linesAfter(text, end);
  return { kind: "name", start, end: lines.at(-1)?.end ?? end, files, lines, whole: true };
}

/** `floor` is where the sighting before this one ends. */
function name(text: string, start: number, token: string, floor: number, resolve: Resolve): Sighting | undefined {
  const next = text[start + token.length];
  const marked = next === ":" || next === "#" || next === "`";
  if (!marked && !/[./\\]./.test(token) && !CONVENTIONAL.test(token.replace(/\.$/, ""))) return undefined;
  const trimmed = token.replace(/(?:@L?\d{1,7}(?:-\d{1,7})?)?[._~\\-]{0,6}$/, "");
  // What is left of a pattern such as `**/Dockerfile` or `*.env`.
  if (trimmed === "" || (text[start - 1] === "*" && /^\/[^/]*$/.test(trimmed))) return undefined;
  const end = start + trimmed.length;
  const lines = linesAfter(text, end);
  const looksLikeFile = HAS_EXTENSION.test(trimmed.slice(-44)) || CONVENTIONAL.test(trimmed);
  const isPath = /[/\\]/.test(trimmed);
  if (!looksLikeFile && !isPath && lines.length === 0) return undefined;

  const last = lines.at(-1)?.end ?? end;
  for (const [from, guess] of startsOf(text, start, end, last, floor)) {
    const files = resolve(text.slice(from, end), guess);
    if (files.length > 0) return { kind: "name", start: from, end: last, files, lines };
  }
  const missing =
    looksLikeFile &&
    (isPath || lines.length > 0 || /\.(?:[a-z]{1,2}|[jt]sx|java|json|cpp|php|vue)$/.test(trimmed.slice(2)));
  return missing ? { kind: "name", start, end: last, files: [], lines } : undefined;
}

/** Where a name that ends at `end` may begin, likeliest first, and whether that is a mere guess. */
function* startsOf(
  text: string,
  start: number,
  end: number,
  last: number,
  floor: number,
): Generator<[number, boolean]> {
  const before = text.slice(Math.max(floor, start - 160), start);
  const opener = QUOTES[text[end] ?? ""] ?? QUOTES[text[last] ?? ""];
  const opened = opener ? before.lastIndexOf(opener) : -1;
  if (opened !== -1 && opened < before.length - 1) yield [start - before.length + opened + 1, false];
  yield [start, false];

  const token = text.slice(start, end);
  const decoration = /^(?:[_~]{1,3}|-{1,2}|\[[^\]]{1,60}\])(?=[^/\\])/.exec(token)?.[0].length;
  if (decoration) yield [start + decoration, false];
  const prose = opener === "`" ? 0 : (LEADING_CJK.exec(token)?.[0].length ?? 0);
  for (let cut = 1; cut <= prose; cut++) if (!/[/\\.]/.test(token[cut] ?? "/")) yield [start + cut, true];

  // A name with spaces, and nothing around it to show where it begins.
  for (let from = before.length, words = 0; words < 4 && before[from - 1] === " "; words++) {
    const stop = from - 1;
    for (from = stop; from > 0 && !/[\s`"'*|([,;]/.test(before[from - 1] ?? "");) from--;
    if (from === stop) return;
    yield [start - before.length + from, true];
  }
}
