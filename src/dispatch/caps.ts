import type { BudgetStop } from "../protocol/api.ts";
import type { DispatchPlan, RunPlan } from "../protocol/run-events.ts";
import { runsOf, treeOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import type { RunStore } from "../run/store.ts";

/** Sums of prices are not exact. */
const EPSILON = 1e-9;

/** A limit on what a set of runs may spend together. */
export interface Cap {
  limit: number;
  /** What they had spent before the limit began to count. */
  from: number;
  runs(): readonly RunState[];
  /** It is `subagent.defaultMaxCost`, which nobody chose for this dispatch. */
  isDefault: boolean;
}

export type CapPlan = Pick<DispatchPlan, "maxCost" | "capIsDefault">;

/** A run whose dispatch is read afresh each time. */
interface LiveRun {
  id: string;
  dispatch: DispatchState;
}

/** The user's own cap replaces the lowest of the defaults. A model's may only lower it. */
export function chooseCap(defaults: readonly (number | undefined)[], asked?: number, byModel = false): CapPlan {
  const fallback = Math.min(...defaults.map((limit) => limit ?? Infinity));
  if (asked !== undefined && (!byModel || asked < fallback)) return { maxCost: asked };
  return fallback === Infinity ? {} : { maxCost: fallback, capIsDefault: true };
}

export function dispatchCap(store: RunStore, id: string, { maxCost, capIsDefault = false }: CapPlan, from = 0): Cap[] {
  const runs: Cap["runs"] = () => store.get(id)?.runs ?? [];
  return maxCost === undefined ? [] : [{ limit: maxCost, from, runs, isDefault: capIsDefault }];
}

/** A run's own cost limit covers what it delegates, or delegating would be a way round it. */
export function runCap(run: LiveRun, limit: number | undefined): Cap[] {
  const runs: Cap["runs"] = () => treeOf(run.dispatch, run.id);
  return limit === undefined ? [] : [{ limit, from: costOf(runs()), runs, isDefault: false }];
}

/** The limit that a run put on one of its `task` calls. */
export function callCap(caller: LiveRun, call: RunPlan["parent"], limit: number | undefined): Cap[] {
  const runs: Cap["runs"] = () => runsOf(caller.dispatch, call).flatMap(({ id }) => treeOf(caller.dispatch, id));
  return limit === undefined ? [] : [{ limit, from: 0, runs, isDefault: false }];
}

export function costOf(runs: readonly RunState[]): number {
  return runs.reduce((sum, { tally }) => sum + tally.cost, 0);
}

export function capGauge({ limit, from, runs }: Cap): BudgetStop {
  return { kind: "cost", limit, observed: costOf(runs()) - from };
}

export function isReached({ limit, observed }: BudgetStop): boolean {
  return observed >= limit - EPSILON;
}

export function reachedCap(caps: readonly Cap[]): BudgetStop | undefined {
  return caps.map(capGauge).find(isReached);
}
