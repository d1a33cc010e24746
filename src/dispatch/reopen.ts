import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { DispatchResult } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import { findRun, isReplaced, runsOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import { readmit } from "./admit.ts";
import { costOf, dispatchCap, reachedCap } from "./caps.ts";
import type { Dispatcher } from "./contract.ts";
import { Job, type Scope } from "./job.ts";
import type { RunSpec } from "./plan.ts";
import type { Ports, Report } from "./ports.ts";
import { checkSize } from "./request.ts";
import type { Runner } from "./runner.ts";

const GO_ON = "Continue from where you stopped, and finish the task. You have your tools and a fresh budget.";
const NOT_STORED = "That run is no longer stored.";

type Begin = (scope: Scope, run: RunState, spec: RunSpec) => Job;

/** Gives an ended run another go, and then the steps that were skipped after it. */
export function createReopening(
  ports: Ports,
  runner: Runner,
  newSignal: () => AbortSignal,
): Pick<Dispatcher, "resume" | "retry"> {
  const { store } = ports;

  /** A cap can stop a run just short of its limit, and what is left would buy nothing. */
  function isCapSpent(dispatch: DispatchState, { outcome }: RunState): boolean {
    if (outcome?.budget?.kind === "cost" && outcome.budget.limit === dispatch.maxCost) return true;
    return reachedCap(dispatchCap(store, dispatch.id, dispatch, dispatch.capFrom)) !== undefined;
  }

  async function attempt(id: string, runId: string, begin: Begin, signal: AbortSignal): Promise<DispatchResult> {
    const dispatch = await stored(ports, id);
    const run = endedRun(dispatch, runId);
    const later = skippedAfter(dispatch, run);
    const renew = isCapSpent(dispatch, run);
    const from = renew ? costOf(dispatch.runs) : dispatch.capFrom;
    // A caller that still waits for this dispatch gets this go's report too.
    const live = [...runner.jobs.values()].find((job) => job.scope.dispatchId === id);
    const reports = live?.scope.reports ?? new Map<string, Report>();
    const scope: Scope = { dispatchId: id, signal, caps: dispatchCap(store, id, dispatch, from), reports };
    const [spec, ...laterSpecs] = await runner.plan(await readmit(ports, [run, ...later], signal), scope);

    // Meanwhile a second click may have got here first, or a step beside this one may have ended or been retried.
    const now = await stored(ports, id);
    const ids = (runs: RunState[]): string[] => runs.map((each) => each.id);
    if (!isDeepStrictEqual(ids(skippedAfter(now, endedRun(now, runId))), ids(later)))
      return attempt(id, runId, begin, signal);

    if (renew) store.emit(id, { type: "cap-renewed", from });
    const jobs = spec ? [begin(scope, run, spec)] : [];
    for (const [index, each] of laterSpecs.entries())
      jobs.push(requeue(new Job(store, scope, later[index]?.id ?? "", each)));
    return { id, results: await runner.run(scope, jobs, run.parent) };
  }

  function reopen(id: string, runId: string, begin: Begin): Promise<DispatchResult> {
    const hold = store.hold(id);
    return attempt(id, runId, begin, newSignal()).finally(() => hold.dispose());
  }

  return {
    async resume(dispatchId, runId, followUp) {
      checkSize(followUp ?? "", "The follow-up");
      return reopen(dispatchId, runId, (scope, { session, items }, spec) => {
        // pi would open a missing file as an empty session.
        if (session && existsSync(session))
          return requeue(new Job(store, scope, runId, spec, { session, text: followUp ?? GO_ON }));
        if (items.some(({ kind }) => kind !== "notice"))
          throw new SubagentError("invalid", "This run's transcript is gone, so it cannot go on. Retry it instead.");
        const job = requeue(new Job(store, scope, runId, spec));
        if (followUp) job.early.push(followUp);
        return job;
      });
    },

    retry: (dispatchId, runId) =>
      reopen(dispatchId, runId, (scope, { depth, parent }, spec) =>
        runner.enlist(scope, spec, { depth, parent, replaces: runId }),
      ),
  };
}

export async function stored(ports: Pick<Ports, "load">, dispatchId: string): Promise<DispatchState> {
  const dispatch = await ports.load(dispatchId);
  if (!dispatch) throw new SubagentError("invalid", NOT_STORED);
  return dispatch;
}

function skippedAfter(dispatch: DispatchState, run: RunState): RunState[] {
  return runsOf(dispatch, run.parent).filter(
    ({ stage, outcome }) => stage > run.stage && outcome?.status === "skipped",
  );
}

function requeue(job: Job): Job {
  job.emit({ type: "queued", runId: job.id });
  return job;
}

function endedRun(dispatch: DispatchState, runId: string): RunState {
  const run = findRun(dispatch, runId);
  if (!run) throw new SubagentError("invalid", NOT_STORED);
  if (run.phase !== "ended") throw new SubagentError("invalid", `${run.agent} is still running.`);
  if (isReplaced(dispatch, runId)) throw new SubagentError("invalid", `This attempt of ${run.agent} has been retried.`);
  return run;
}
