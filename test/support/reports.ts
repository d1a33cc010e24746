import type { Role } from "../../src/findings/extract.ts";
import { FileIndex } from "../../src/findings/file-index.ts";
import { readReport } from "../../src/findings/report.ts";
import { type Places, workspacePath } from "../../src/findings/places.ts";
import type { Target } from "../../src/protocol/links.ts";

/** Reads a report as a run in `root` would, and gives places as `path:line-endLine`. */
export async function readIn(root: string, text: string, given: Partial<Places> & { role?: Role } = {}) {
  const places = { cwd: root, home: given.cwd ?? root, folders: [{ name: "root", path: root }], touched: [], ...given };
  const indexes = await Promise.all(places.folders.map(({ path }) => new FileIndex(path).walk()));
  const reading = await readReport(text, places, indexes, given.role ?? "other");
  const paths = ({ files }: Target) => files.map((file) => workspacePath(file, places.folders));
  const place = (target: Target) =>
    `${paths(target).join("|")}${target.line ? `:${target.line}` : ""}${target.endLine ? `-${target.endLine}` : ""}`;
  return {
    reading,
    references: reading.references.map(place),
    ambiguous: reading.links.filter(({ files }) => files.length > 1).flatMap(paths),
    findings: reading.findings.map(
      (each) => `${each.severity} ${place(each)}${each.unconfirmed ? " unconfirmed" : ""}`,
    ),
    messages: reading.findings.map(({ message }) => message),
    spans: reading.links.map(({ start, end }) => text.slice(start, end)),
  };
}

/** Numbered pieces, up to a size. */
export function fill(piece: (n: number) => string, size: number): string {
  let text = "";
  for (let n = 0; text.length < size; n++) text += piece(n);
  return text;
}

const repeated = (start: string, piece: string) => (n: number) => (n === 0 ? start : piece);

/** Texts that make a careless pattern, or a careless search, take more than linear time. */
export const AWKWARD_TEXTS: Record<string, (n: number) => string> = {
  ...Object.fromEntries(
    [
      "a",
      "a/",
      "a.",
      "a.ts ",
      "[",
      "[a](",
      "(",
      "(a)",
      "`",
      "*",
      " ",
      "\t>",
      "|",
      "-",
      "1",
      "1,",
      ":1",
      "line 1 ",
      "库",
      "第1",
      "\\",
      "~",
      "\n",
      "- a\n",
      "```\n",
      "#",
    ].map((piece) => [JSON.stringify(piece), repeated("## Critical\n- file1.ts:1 ", piece)]),
  ),
  "leading space": repeated("", " "),
  "missing files on one line": (n) => `some dir${n}/missing${n}.ts:4 `,
  "a common name": (n) => `m${n}/index.ts:1 index.ts:2\n`,
  "deep lists": (n) => `${" ".repeat(n % 60)}- High: file1.ts:${n} x\n`,
  "a long table": repeated("| File | Line |\n|-|-|\n", "| file1.ts | 4 |\n"),
  "items with prose between": (n) => `${n + 1}. **High** file1.ts:4 x\n\nIt is a critical bug.\n\nSuggestion: y\n\n`,
  "JSON on one line": repeated("[", '{"file":"file1.ts","line":4,"severity":"high"},'),
  XML: repeated("", "<finding>\n<severity>high</severity>\n<file>file1.ts</file><message>"),
  fields: repeated("## Critical\n", "**Impact:** file1.ts:4\n"),
  "quotes that are nowhere": (n) => `- High: file1.ts:4 x\n  \`const missing${n} = 1;\`\n`,
};
