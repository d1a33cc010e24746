import { randomUUID } from "node:crypto";
import path from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { moved, relativeName } from "../system/paths.ts";
import { mapFiles } from "./batches.ts";
import { isKept, same } from "./blobs.ts";
import { hasSideWork } from "./checkout-files.ts";
import { type Checkout, saveCheckout } from "./checkout.ts";
import { folderMadeSince, removeEmptyFolders, writeVersion } from "./disk.ts";
import type { Journal } from "./journal.ts";
import { mergeVersions } from "./merge.ts";
import type { Difference } from "./snapshot.ts";
import { type Outcome, removalsFirst } from "./undo.ts";

export interface Applied extends Outcome {
  /** Written with conflict markers. */
  marked: string[];
  /** The checkout also has a stash or another branch with commits of its own. */
  sideWork: boolean;
}

/**
 * Merges a checkout's work into the workspace, as steps that can be undone. A file that cannot hold conflict markers is
 * left as it is, unless it is one of `overwrite`.
 */
export async function applyWork(
  journal: Journal,
  checkout: Checkout,
  work: readonly Difference[],
  overwrite: readonly string[],
): Promise<Applied> {
  const { blobs } = journal;
  const { root, origin } = checkout;
  const started = Date.now();
  const sideWork = await hasSideWork(root, checkout.starts);
  const outcome: Applied = { sideWork, written: [], marked: [], conflicts: [], failures: [] };
  const applied = new Map(checkout.applied);
  const made = journal.steps.filter(
    ({ id, file }) => !journal.closed.has(id) && journal.checkoutAt(file)?.root === root,
  );
  const stepsOf = Map.groupBy(made, ({ file }) => moved(file, root, origin));
  const plans = await mapFiles(work, async ({ file, before, after }) => {
    const from = await blobs.capture(file);
    const { version, conflict } = await mergeVersions(blobs, { base: before, ours: from, theirs: after }, "markers");
    return { file, from, to: version, conflict, after };
  });
  for (const { conflict, after, ...write } of removalsFirst(plans)) {
    const { file, from, to } = write;
    try {
      if (!isKept(from) || !isKept(to)) throw new Error(`No copy could be kept. Copy it from ${root} yourself.`);
      if ((conflict === "whole" && !overwrite.includes(file)) || !(await writeVersion(blobs, write))) {
        outcome.conflicts.push({ file, wanted: to });
        continue;
      }
      const name = relativeName(origin, file);
      applied.set(name, after);
      outcome.written.push(file);
      if (conflict === "lines") outcome.marked.push(file);
      if (same(from, to)) continue;
      const [author, ...others] = new Set((stepsOf.get(file) ?? made).map(({ runId }) => runId));
      const runId = others.length > 0 ? undefined : made.length > 0 ? author : checkout.id;
      const folder = from ? undefined : await folderMadeSince(file, started);
      const step = { id: randomUUID(), at: Date.now(), runId, file, before: from, after: to, shell: false, folder };
      await journal.append([{ type: "step", ...step }]);
      // As with git, a deletion takes away the folders that it leaves empty.
      if (!to) await removeEmptyFolders(file, path.join(origin, name.split("/")[0] ?? name));
    } catch (error) {
      outcome.failures.push({ file, message: messageOf(error) });
    }
  }
  await saveCheckout({ ...checkout, applied: [...applied] });
  return outcome;
}
