import { messageOf } from "../protocol/errors.ts";
import { mapFiles } from "./batches.ts";
import { type Blobs, isKept, same, type Version } from "./blobs.ts";
import { removeEmptyFolders, type Write, writeVersion } from "./disk.ts";
import type { Journal, Step } from "./journal.ts";
import { type Merged, mergeVersions } from "./merge.ts";

export type Direction = "undo" | "redo";
type Move = Pick<Step, "before" | "after">;

/** A file that was left as it is, with what it would have become had the other side won. */
export interface Conflict {
  file: string;
  wanted: Version;
}

export interface Outcome {
  written: string[];
  conflicts: Conflict[];
  failures: { file: string; message: string }[];
}

/** Joins steps with nothing between them, so that a change and its own reversal leave no trace. */
export function joined(steps: readonly Move[]): Move[] {
  const moves: Move[] = [];
  for (const { before, after } of steps) {
    const last = moves.at(-1);
    if (last && same(last.after, before)) last.after = after;
    else moves.push({ before, after });
  }
  return moves.filter(({ before, after }) => !same(before, after));
}

export function reversed(moves: readonly Move[]): Move[] {
  return moves.map(({ before, after }) => ({ before: after, after: before })).toReversed();
}

/** Makes each move in turn, starting from a version that may hold other changes too. */
export async function replay(blobs: Blobs, start: Version, moves: readonly Move[]): Promise<Merged> {
  let result: Merged = { version: start };
  for (const { before, after } of moves) {
    const next = await mergeVersions(blobs, { base: before, ours: result.version, theirs: after }, "theirs");
    result = { version: next.version, conflict: next.conflict ?? result.conflict };
  }
  return result;
}

/** What undoing or redoing the steps of one file would make of it. */
export async function plan(
  journal: Journal,
  steps: readonly Step[],
  direction: Direction,
  file: string,
): Promise<Write & Merged> {
  const from = await journal.blobs.capture(file);
  const [last, ...others] = new Set(steps.map(({ id }) => journal.turns.get(id)));
  const forwards = joined(steps);
  // Taking back the last undo or redo is exact, where merging the steps again might not be.
  const takesBack = last && others.length === 0 && last.steps.length === steps.length && !same(last.from, last.to);
  const moves = direction === "undo" ? reversed(forwards) : forwards;
  const merged = await replay(journal.blobs, from, takesBack ? [{ before: last.to, after: last.from }] : moves);
  return { file, from, to: merged.version, ...merged };
}

/** Undoes or redoes those of the steps that are not so already. A file with a conflict is left as it is. */
export async function turn(journal: Journal, chosen: readonly Step[], direction: Direction): Promise<Outcome> {
  const due = chosen.filter((step) => journal.isUndone(step) === (direction === "redo"));
  const outcome: Outcome = { written: [], conflicts: [], failures: [] };
  const plans = await mapFiles(
    Map.groupBy(due, ({ file }) => file),
    async ([file, steps]) => ({ steps, ...(await plan(journal, steps, direction, file)) }),
  );
  for (const { steps, conflict, ...write } of removalsFirst(plans)) {
    const { file, from, to } = write;
    try {
      if (conflict && !(isKept(from) && isKept(to))) throw new Error("No copy of it could be kept.");
      if (conflict || !(await writeVersion(journal.blobs, write))) {
        for (const { id } of steps) journal.conflicts.add(id);
        outcome.conflicts.push({ file, wanted: to });
        continue;
      }
      for (const { id } of steps) journal.conflicts.delete(id);
      await journal.append([{ type: direction, steps: steps.map(({ id }) => id), from, to }]);
      outcome.written.push(file);
    } catch (error) {
      outcome.failures.push({ file, message: messageOf(error) });
    }
    // A later file may take the place of the folder.
    if (!to) for (const { folder } of steps) if (folder) await removeEmptyFolders(file, folder);
  }
  // A folder that was made for one file may have held a later one.
  if (direction === "undo") for (const { file, folder } of due) if (folder) await removeEmptyFolders(file, folder);
  return outcome;
}

/** A file may take the place of a folder, or a folder that of a file. */
export function removalsFirst<T extends Write>(writes: readonly T[]): T[] {
  return writes.toSorted((a, b) => Number(a.to !== null) - Number(b.to !== null));
}
