import type { ChangedFile, ChangesView } from "../protocol/changes.ts";
import { isLive } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import type { Journal, Step } from "./journal.ts";
import { type FileChange, hasCopies, kindOf, stepsIn, summarise } from "./summary.ts";

const MOST_LISTED = 200;

/** Gives a real path as the user knows it. */
export type Naming = (file: string) => string;

export async function runView(
  journal: Journal,
  dispatch: DispatchState,
  run: RunState,
  name: Naming,
): Promise<ChangesView> {
  const changes = await summarise(journal, stepsIn(journal, { runId: run.id }));
  const notes = [...(journal.notes.get(run.id) ?? [])];
  const view = { ...describe(journal, changes, changes, name, run.phase === "ended"), runId: run.id, notes };
  const entry = journal.checkoutAt(run.cwd);
  if (!entry || entry.state === "unused") return view;
  // Apply and Discard go with the runs that did the work, or with the first if no one run did.
  const workers = new Set(journal.steps.filter(({ file }) => journal.checkoutAt(file) === entry).map((s) => s.runId));
  const hasWorker = dispatch.runs.some(({ id }) => workers.has(id));
  if (hasWorker ? !workers.has(run.id) : run.id !== entry.id) return view;
  return { ...view, checkout: entry.state === "waiting" && isLive(dispatch) ? "working" : entry.state };
}

/** Empty unless it would say more than one run's own card does. */
export async function dispatchView(journal: Journal, dispatch: DispatchState, name: Naming): Promise<ChangesView> {
  const steps = stepsIn(journal, {});
  const shared = stepsIn(journal, { shared: true });
  const several = shared.length > 0 || new Set(steps.map(({ runId }) => runId)).size > 1;
  const [listed, all] = await Promise.all([summarise(journal, shared), summarise(journal, several ? steps : [])]);
  return describe(journal, listed, all, name, !isLive(dispatch));
}

function describe(
  journal: Journal,
  listed: FileChange[],
  all: FileChange[],
  name: Naming,
  ended: boolean,
): ChangesView {
  const steps = ended ? all.filter(isUndoable).flatMap((change) => change.steps) : [];
  const sum = (side: "added" | "removed"): number => all.reduce((total, { lines }) => total + (lines?.[side] ?? 0), 0);
  return {
    files: listed.slice(0, MOST_LISTED).map((change) => ({
      id: change.file,
      path: name(change.home),
      kind: kindOf(change),
      lines: change.lines,
      shell: change.steps.some(({ shell }) => shell),
      state: hasCopies(change) ? stateOf(journal, change.steps) : "unkept",
    })),
    total: { files: all.length, added: sum("added"), removed: sum("removed") },
    unlisted: Math.max(0, listed.length - MOST_LISTED),
    canUndo: steps.some((step) => !journal.isUndone(step)),
    canRedo: steps.some((step) => journal.isUndone(step)),
    notes: [],
  };
}

/** Work in a checkout is applied or discarded, not undone. */
function isUndoable(change: FileChange): boolean {
  return change.file === change.home && hasCopies(change);
}

function stateOf(journal: Journal, steps: readonly Step[]): ChangedFile["state"] {
  if (steps.some(({ id }) => journal.conflicts.has(id))) return "conflict";
  return steps.every((step) => journal.isUndone(step)) ? "undone" : "present";
}
