import type { Status } from "../protocol/api.ts";
import type { RunPlan, Tally } from "../protocol/run-events.ts";
import type { DispatchState, RunState } from "./state.ts";
import { addTallies, NO_SPEND } from "./tally.ts";

export function findRun(dispatch: DispatchState | undefined, runId: string): RunState | undefined {
  return dispatch?.runs.find(({ id }) => id === runId);
}

/** The runs that one caller asked for, in the order given, with each retry in the place of its first attempt. */
export function runsOf(dispatch: DispatchState, parent?: RunPlan["parent"]): RunState[] {
  const runs: RunState[] = [];
  for (const run of dispatch.runs) {
    if (run.parent?.runId !== parent?.runId || run.parent?.callId !== parent?.callId) continue;
    const replaced = runs.findIndex(({ id }) => id === run.replaces);
    runs[replaced === -1 ? runs.length : replaced] = run;
  }
  return runs;
}

/** Whether a retry has taken this attempt's place. */
export function isReplaced({ runs }: DispatchState, runId: string): boolean {
  return runs.some(({ replaces }) => replaces === runId);
}

export function statusOf({ outcome, phase }: RunState): Status | "queued" | "running" {
  return outcome?.status ?? (phase === "queued" ? "queued" : "running");
}

/** A run with all that it delegated, at any depth. Parents are planned before their children. */
export function treeOf(dispatch: DispatchState, runId: string): RunState[] {
  const ids = new Set([runId]);
  for (const { id, parent } of dispatch.runs) if (parent && ids.has(parent.runId)) ids.add(id);
  return dispatch.runs.filter(({ id }) => ids.has(id));
}

export function stagesOf<T extends { stage: number }>(runs: readonly T[]): T[][] {
  return [...Map.groupBy(runs, ({ stage }) => stage).values()];
}

export function isLive(dispatch: DispatchState): boolean {
  return dispatch.runs.some(({ phase }) => phase !== "ended");
}

export function dispatchTally(dispatch: DispatchState): Tally {
  return dispatch.runs.reduce((sum, run) => addTallies(sum, run.tally), NO_SPEND);
}

export function elapsedMs(run: RunState, now: number): number {
  return run.activeMs + Math.max(0, now - (run.clockSince ?? now));
}

/** Of the top-level runs' statuses, in order. A chain ends as its first bad step did; parallel work fails only whole. */
export function overallStatus(
  mode: DispatchState["mode"],
  statuses: readonly (Status | undefined)[],
): Status | "running" {
  if (statuses.includes(undefined)) return "running";
  if (mode !== "parallel") return statuses.find((status) => status !== "ok") ?? "ok";
  const precedence = ["interrupted", "ok", "budget", "cancelled", "failed"] as const;
  return precedence.find((status) => statuses.includes(status)) ?? "skipped";
}

export function dispatchStatus(dispatch: DispatchState): Status | "running" {
  if (isLive(dispatch)) return "running";
  return overallStatus(
    dispatch.mode,
    runsOf(dispatch).map(({ outcome }) => outcome?.status),
  );
}
