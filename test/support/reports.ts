import { FileIndex } from "../../src/findings/file-index.ts";
import { readReport } from "../../src/findings/report.ts";
import { type Places, workspacePath } from "../../src/findings/resolve.ts";
import type { Target } from "../../src/protocol/links.ts";

/** Reads a report as a run in `root` would, and gives places as `path:line-endLine`. */
export async function readIn(root: string, text: string, given: Partial<Places> & { isReview?: boolean } = {}) {
  const places = { cwd: root, home: given.cwd ?? root, folders: [{ name: "root", path: root }], touched: [], ...given };
  const indexes = await Promise.all(places.folders.map(({ path }) => new FileIndex(path).walk()));
  const reading = await readReport(text, places, indexes, given.isReview ?? false);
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
