import type { DispatchResult } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import type { DispatchPlan, Step } from "../protocol/run-events.ts";
import { TASK_ALIAS } from "../protocol/tools.ts";
import { headline } from "../run/format.ts";
import { runsOf } from "../run/select.ts";
import { CANCELLED, INTERRUPTED, RUN_CANCELLED } from "../system/abort.ts";
import { newId } from "../system/storage.ts";
import { admit, type Admitted, readmit } from "./admit.ts";
import { chooseCap, dispatchCap } from "./caps.ts";
import type { Dispatcher, DispatchOptions } from "./contract.ts";
import { resolveCwd } from "./folders.ts";
import type { Scope } from "./job.ts";
import type { Ports } from "./ports.ts";
import { createReopening, stored } from "./reopen.ts";
import { checkSize, parseRequest, titleOf } from "./request.ts";
import { Runner } from "./runner.ts";
import { warm } from "./warm.ts";

/** An approved dispatch. `maxCost` is the cap that was asked for, if any. */
interface Approved extends Pick<DispatchPlan, "title" | "mode" | "maxCost"> {
  steps: readonly Admitted[];
}

export function createDispatcher(ports: Ports): Dispatcher & { close(): Promise<void> } {
  const { store } = ports;
  const runner = new Runner(ports);
  /** Replaced after each use. It reaches dispatches that are still being approved or planned, too. */
  let everything = new AbortController();
  const signalOf = (options: DispatchOptions = {}): AbortSignal =>
    AbortSignal.any([everything.signal, options.signal ?? []].flat());

  async function start(
    { title, mode, maxCost, steps }: Approved,
    signal: AbortSignal,
    options: DispatchOptions,
  ): Promise<DispatchResult> {
    const id = newId();
    const defaults = steps.map(({ step }) => ports.settings(step.cwd).defaultMaxCost);
    const cap = chooseCap(defaults, maxCost, options.author === "model");
    const scope: Scope = { dispatchId: id, signal, caps: dispatchCap(store, id, cap), reports: new Map() };
    const specs = await runner.plan(steps, scope);
    store.emit(id, { type: "dispatched", plan: { id, title: options.title ?? title, mode, ...cap, at: Date.now() } });
    const jobs = specs.map((spec) => runner.enlist(scope, spec, { depth: spec.step.coordinator ? 0 : 1 }));
    const results = runner.run(scope, jobs);
    options.onStart?.(id);
    // The next dispatch is likeliest to begin as this one did, or to be what the coordinator delegates.
    const [first] = specs;
    if (first) ports.spares.warm({ key: first.key, binding: () => first.binding });
    return { id, results: await results };
  }

  return {
    async run(raw, options = {}) {
      const signal = signalOf(options);
      const request = parseRequest(raw);
      const admitted = await admit(ports, request, { ...options, signal, caller: callerOf(options) });
      return start({ ...admitted, title: titleOf(request), maxCost: request.maxCost }, signal, options);
    },

    async coordinate({ instructions, task, template }, options = {}) {
      const signal = signalOf(options);
      checkSize(task, "The request");
      const cwd = resolveCwd(undefined, ports.folders()[0]);
      const tools = template ? [TASK_ALIAS] : [];
      const step: Step = { instructions, task, cwd, tools, coordinator: true, caller: callerOf(options) };
      const steps = await readmit(ports, [{ step, stage: 0 }], signal);
      return start({ title: headline(task), mode: "single", steps }, signal, options);
    },

    async again(dispatchId, options = {}) {
      const signal = signalOf(options);
      const dispatch = await stored(ports, dispatchId);
      const { title, mode, maxCost, capIsDefault } = dispatch;
      const steps = await readmit(ports, runsOf(dispatch), signal);
      return start({ title, mode, steps, maxCost: capIsDefault ? undefined : maxCost }, signal, options);
    },

    ...createReopening(ports, runner, signalOf),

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

function callerOf({ callerModel }: DispatchOptions): Step["caller"] {
  return callerModel === undefined ? undefined : { model: callerModel };
}
