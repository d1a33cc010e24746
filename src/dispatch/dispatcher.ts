import { existsSync } from "node:fs";
import type { DispatchResult } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import type { DispatchPlan, Step } from "../protocol/run-events.ts";
import { TASK_ALIAS } from "../protocol/tools.ts";
import { headline } from "../run/format.ts";
import { findRun, runsOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import { CANCELLED, INTERRUPTED, RUN_CANCELLED } from "../system/abort.ts";
import { newId } from "../system/storage.ts";
import { admit, type Admitted, readmit } from "./admit.ts";
import { type Cap, costOf, reachedCap } from "./budget.ts";
import type { Dispatcher, DispatchOptions } from "./contract.ts";
import { resolveCwd } from "./folders.ts";
import { Job, type Scope } from "./job.ts";
import type { Ports, Report } from "./ports.ts";
import { checkSize, parseRequest, titleOf } from "./request.ts";
import { Runner } from "./runner.ts";
import { warm } from "./warm.ts";

const GO_ON = "Continue from where you stopped, and finish the task. You have your tools and a fresh budget.";

type Outline = Pick<DispatchPlan, "title" | "mode" | "maxCost" | "capIsDefault">;

export function createDispatcher(ports: Ports): Dispatcher & { close(): Promise<void> } {
  const { store } = ports;
  const runner = new Runner(ports);
  /** Replaced after each use. It reaches dispatches that are still being approved or planned, too. */
  let everything = new AbortController();
  const signalOf = (options: DispatchOptions = {}): AbortSignal =>
    AbortSignal.any([everything.signal, options.signal ?? []].flat());

  function capsOf(id: string, { maxCost, capIsDefault = false }: Outline, from: number): Cap[] {
    return maxCost === undefined
      ? []
      : [{ limit: maxCost, from, runs: () => store.get(id)?.runs ?? [], isDefault: capIsDefault }];
  }

  /** The user's own cap replaces the default one. A model's may only lower it. */
  function capFor(
    steps: readonly Admitted[],
    asked: number | undefined,
    byModel: boolean,
  ): Pick<Outline, "maxCost" | "capIsDefault"> {
    const defaults = steps.map(({ step }) => ports.settings(step.cwd).defaultMaxCost ?? Infinity);
    const fallback = Math.min(...defaults);
    if (asked !== undefined && (!byModel || asked < fallback)) return { maxCost: asked };
    return fallback === Infinity ? {} : { maxCost: fallback, capIsDefault: true };
  }

  async function start(
    outline: Outline,
    steps: readonly Admitted[],
    signal: AbortSignal,
    options: DispatchOptions,
  ): Promise<DispatchResult> {
    const id = newId();
    const scope: Scope = { dispatchId: id, signal, caps: capsOf(id, outline, 0), reports: new Map() };
    const specs = await runner.plan(steps, scope);
    store.emit(id, {
      type: "dispatched",
      plan: { ...outline, id, title: options.title ?? outline.title, at: Date.now() },
    });
    const jobs = specs.map((spec) => runner.enlist(scope, spec, { depth: spec.step.coordinator ? 0 : 1 }));
    const results = runner.run(scope, jobs);
    options.onStart?.(id);
    // The next dispatch is likeliest to begin as this one did, or to be what the coordinator delegates.
    const [first] = specs;
    if (first) ports.spares.warm({ key: first.key, binding: () => first.binding });
    return { id, results: await results };
  }

  async function stored(dispatchId: string): Promise<DispatchState> {
    const dispatch = await ports.load(dispatchId);
    if (!dispatch) throw new SubagentError("invalid", "That run is no longer stored.");
    return dispatch;
  }

  /** Gives an ended run another go, and then the steps that were skipped after it. */
  async function reopen(dispatchId: string, runId: string, begin: Reopening): Promise<DispatchResult> {
    const signal = signalOf();
    const hold = store.hold(dispatchId);
    try {
      const dispatch = await stored(dispatchId);
      const run = endedRun(dispatch, runId);
      const later = runsOf(dispatch, run.parent).filter(
        ({ stage, outcome }) => stage > run.stage && outcome?.status === "skipped",
      );
      // A cap can stop a run just short of its limit, and what is left would buy nothing.
      const stop = run.outcome?.budget;
      const renew =
        (stop?.kind === "cost" && stop.limit === dispatch.maxCost) ||
        reachedCap(capsOf(dispatchId, dispatch, dispatch.capFrom)) !== undefined;
      const from = renew ? costOf(dispatch.runs) : dispatch.capFrom;
      // A caller that still waits for this dispatch gets this go's report too.
      const live = [...runner.jobs.values()].find((job) => job.scope.dispatchId === dispatchId);
      const reports = live?.scope.reports ?? new Map<string, Report>();
      const scope: Scope = { dispatchId, signal, caps: capsOf(dispatchId, dispatch, from), reports };
      const [spec, ...laterSpecs] = await runner.plan(await readmit(ports, [run, ...later], signal), scope);

      // A second click may have got here first.
      const now = await stored(dispatchId);
      for (const { id } of [run, ...later]) endedRun(now, id);
      if (renew) store.emit(dispatchId, { type: "cap-renewed", from });
      const jobs = spec ? [begin(scope, run, spec)] : [];
      for (const [index, each] of laterSpecs.entries())
        jobs.push(requeue(new Job(store, scope, later[index]?.id ?? "", each)));
      return { id: dispatchId, results: await runner.run(scope, jobs, run.parent) };
    } finally {
      hold.dispose();
    }
  }

  return {
    async run(raw, options = {}) {
      const signal = signalOf(options);
      const request = parseRequest(raw);
      const { mode, steps } = await admit(ports, request, { ...options, signal, caller: callerOf(options) });
      return start(
        { title: titleOf(request), mode, ...capFor(steps, request.maxCost, options.author === "model") },
        steps,
        signal,
        options,
      );
    },

    async coordinate({ instructions, task, template }, options = {}) {
      const signal = signalOf(options);
      checkSize(task, "The request");
      const cwd = resolveCwd(undefined, ports.folders()[0]);
      const step: Step = {
        instructions,
        task,
        cwd,
        coordinator: true,
        caller: callerOf(options),
        tools: template ? [TASK_ALIAS] : [],
      };
      const steps = await readmit(ports, [{ step, stage: 0 }], signal);
      return start(
        { title: headline(task), mode: "single", ...capFor(steps, undefined, false) },
        steps,
        signal,
        options,
      );
    },

    async again(dispatchId, options = {}) {
      const signal = signalOf(options);
      const dispatch = await stored(dispatchId);
      const { title, mode, maxCost, capIsDefault } = dispatch;
      const steps = await readmit(ports, runsOf(dispatch), signal);
      return start(
        { title, mode, ...capFor(steps, capIsDefault ? undefined : maxCost, false) },
        steps,
        signal,
        options,
      );
    },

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

    async steer(runId, text) {
      checkSize(text, "The message");
      const job = runner.jobs.get(runId);
      if (!job || job.run.phase === "ended") throw new SubagentError("invalid", "The run has already finished.");
      await job.steer(text);
    },

    answer: (runId, questionId, answer) => runner.jobs.get(runId)?.answer(questionId, answer),

    cancel(dispatchId, runId) {
      if (runId !== undefined) return runner.jobs.get(runId)?.abort(RUN_CANCELLED);
      for (const job of runner.jobs.values()) if (job.scope.dispatchId === dispatchId) job.abort(CANCELLED);
    },

    cancelAll() {
      everything.abort(CANCELLED);
      everything = new AbortController();
    },

    warm: (intent) => warm(ports, intent),

    async close() {
      everything.abort(INTERRUPTED);
      await runner.idle();
    },
  };
}

type Reopening = (scope: Scope, run: RunState, spec: Job["spec"]) => Job;

function requeue(job: Job): Job {
  job.emit({ type: "queued", runId: job.id });
  return job;
}

function endedRun(dispatch: DispatchState, runId: string): RunState {
  const run = findRun(dispatch, runId);
  if (!run) throw new SubagentError("invalid", "That run is no longer stored.");
  if (run.phase !== "ended") throw new SubagentError("invalid", `${run.agent} is still running.`);
  if (dispatch.runs.some(({ replaces }) => replaces === runId))
    throw new SubagentError("invalid", `This attempt of ${run.agent} has been retried.`);
  return run;
}

function callerOf({ callerModel }: DispatchOptions): Step["caller"] {
  return callerModel === undefined ? undefined : { model: callerModel };
}
