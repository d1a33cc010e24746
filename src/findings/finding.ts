import * as z from "zod";
import { SEVERITIES } from "../protocol/findings.ts";
import { targetSchema } from "../protocol/links.ts";
import { LineMap } from "./anchors.ts";
import { printOf, type Snapshot, snapshotSchema } from "./snapshot.ts";
import type { Lines } from "./source.ts";

export const findingSchema = targetSchema.extend({
  id: z.string(),
  agent: z.string(),
  severity: z.enum(SEVERITIES),
  message: z.string(),
  /** What `line` and `endLine` count in. An outdated finding keeps the last one that had its code, which may come back. */
  snapshot: snapshotSchema.optional(),
  unconfirmed: z.boolean(),
  quoted: z.boolean(),
  outdated: z.boolean(),
  dismissed: z.boolean(),
  /** The runs that list it, oldest first. */
  reports: z.array(
    z.object({ dispatchId: z.string(), runId: z.string(), news: z.enum(["new", "again", "unreported"]) }),
  ),
  questions: z.array(z.object({ dispatchId: z.string(), question: z.string(), answer: z.string() })),
  /** When a report or the user last changed it. Of two windows' copies, the later wins. */
  changedAt: z.number(),
});
export type Finding = z.infer<typeof findingSchema>;

/** Undefined while several files have its name. */
export function fileOf({ files }: Pick<Finding, "files">): string | undefined {
  return files.length === 1 ? files[0] : undefined;
}

export function titleOf({ message }: Pick<Finding, "message">): string {
  return message.split("\n", 1)[0] ?? "";
}

export function isOpen(finding: Finding): boolean {
  return !finding.dismissed && !finding.outdated && fileOf(finding) !== undefined;
}

export function isUnreported({ reports }: Finding): boolean {
  return reports.at(-1)?.news === "unreported";
}

/** Marks a change that other windows should take over. */
export function stamp(finding: Finding): void {
  finding.changedAt = Math.max(Date.now(), finding.changedAt + 1);
}

/** Moves findings to a new version of their file. `typed` is where the editor's own edits have taken some of them. */
export function moveTo(findings: readonly Finding[], now: Snapshot, typed?: ReadonlyMap<Finding, Lines>): void {
  const after = printOf(now);
  for (const [snapshot, group] of Map.groupBy(findings, (finding) => finding.snapshot)) {
    const before = snapshot && snapshot.lines !== now.lines ? printOf(snapshot) : undefined;
    const map = before && new LineMap(before, after);
    for (const finding of group) {
      const { line, endLine } = finding;
      if (map && line !== undefined) {
        const hint = typed?.get(finding);
        const isThere =
          hint && before.subarray(line - 1, endLine ?? line).every((hash, at) => after[hint.line - 1 + at] === hash);
        const lines = isThere ? hint : map.follow({ line, endLine });
        finding.outdated = !lines;
        if (!lines) continue;
        finding.line = lines.line;
        finding.endLine = lines.endLine;
      }
      finding.outdated = false;
      finding.snapshot = now;
    }
  }
}
