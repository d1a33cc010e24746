import type { ChangedFile } from "../protocol/changes.ts";
import { moved } from "../system/paths.ts";
import { mapFiles } from "./batches.ts";
import { isKept, same, type Version } from "./blobs.ts";
import type { Journal, Step } from "./journal.ts";
import { hunksBetween } from "./lines.ts";
import { linesOf } from "./merge.ts";
import { joined, replay, reversed } from "./undo.ts";

/** The net effect of some steps on one file. */
export interface FileChange {
  file: string;
  /** The file in the workspace: `file` itself, unless that is in a checkout. */
  home: string;
  steps: Step[];
  before: Version;
  after: Version;
  lines: ChangedFile["lines"];
}

/** Which steps: a run's, or without `runId` the whole dispatch's; of one file, or of all. */
export interface Scope {
  runId?: string | undefined;
  file?: string | undefined;
  /** Only those that belong to no one run. */
  shared?: boolean;
}

const summaries = new WeakMap<Step, Map<string, Promise<FileChange>>>();

/** Once a checkout is applied, what that did to the workspace stands for the steps made in it. */
export function stepsIn(journal: Journal, { runId, file, shared }: Scope): Step[] {
  const gone = (step: Step): boolean => {
    const closed = journal.closed.get(step.id);
    return closed !== undefined && (closed !== "discarded" || journal.checkoutAt(step.file)?.state !== "discarded");
  };
  return journal.steps.filter(
    (step) =>
      (shared ? undefined : (runId ?? step.runId)) === step.runId && (file ?? step.file) === step.file && !gone(step),
  );
}

/** In the order of their paths, without the files that ended as they began. */
export async function summarise(journal: Journal, steps: readonly Step[]): Promise<FileChange[]> {
  const changes = await mapFiles(
    Map.groupBy(steps, ({ file }) => file),
    ([file, own]) => {
      const last = own.at(-1) as Step;
      const cache = summaries.get(last) ?? new Map<string, Promise<FileChange>>();
      const key = own.map(({ id }) => id).join();
      const change = cache.get(key) ?? netChange(journal, file, own);
      summaries.set(last, cache.set(key, change));
      return change;
    },
  );
  return changes.filter(({ before, after }) => !same(before, after)).toSorted((a, b) => (a.home < b.home ? -1 : 1));
}

async function netChange(journal: Journal, file: string, steps: Step[]): Promise<FileChange> {
  const moves = joined(steps);
  const after = moves.at(-1)?.after ?? null;
  // Worked out backwards, so that what someone else did between two steps is on both sides of the diff.
  const undone = await replay(journal.blobs, after, reversed(moves));
  const before = undone.conflict ? (moves[0]?.before ?? null) : undone.version;
  const checkout = journal.checkoutAt(file);
  const home = checkout ? moved(file, checkout.root, checkout.origin) : file;
  const [old, now] = await Promise.all([linesOf(journal.blobs, before), linesOf(journal.blobs, after)]);
  const hunks = old && now && (await hunksBetween(old.lines, now.lines));
  const lines = hunks && {
    added: hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0),
    removed: hunks.reduce((sum, hunk) => sum + hunk.end - hunk.start, 0),
  };
  return { file, home, steps, before, after, lines };
}

export function kindOf({ before, after }: Pick<FileChange, "before" | "after">): ChangedFile["kind"] {
  return before ? (after ? "modified" : "deleted") : "added";
}

export function hasCopies({ before, after }: Pick<FileChange, "before" | "after">): boolean {
  return isKept(before) && isKept(after);
}
