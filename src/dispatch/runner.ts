import type { RunResult } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import { modelName } from "../protocol/models.ts";
import type { RunPlan } from "../protocol/run-events.ts";
import { overallStatus, runsOf } from "../run/select.ts";
import { CANCELLED } from "../system/abort.ts";
import { newId } from "../system/storage.ts";
import { admit, type Admitted } from "./admit.ts";
import { callCap } from "./caps.ts";
import { execute } from "./execute.ts";
import { Job, type Scope } from "./job.ts";
import { plan, type PlanOptions, type RunSpec, spareKey } from "./plan.ts";
import type { Ports } from "./ports.ts";
import { parseRequest } from "./request.ts";
import { describeResults, resultsOf } from "./results.ts";
import { schedule } from "./schedule.ts";
import { Slots } from "./slots.ts";

/** Takes admitted steps to their end. Top-level, resumed and nested runs all pass through here. */
export class Runner {
  /** The jobs that have not ended, by run. */
  readonly jobs = new Map<string, Job>();
  readonly #ports: Ports;
  readonly #slots: Slots;
  readonly #busy = new Set<Promise<void>>();

  constructor(ports: Ports) {
    this.#ports = ports;
    this.#slots = new Slots(() => ports.settings().maxConcurrency);
  }

  /** Plans the steps while the processes for the first of them boot. */
  async plan(steps: readonly Admitted[], options: PlanOptions): Promise<RunSpec[]> {
    const ports = this.#ports;
    const first = steps.filter(({ stage }) => stage === steps[0]?.stage).slice(0, this.#slots.free);
    const keys = first.map(({ step, agent }) => spareKey(ports, step.cwd, agent));
    const withdrawals = keys.map((key) => ports.spares.reserve({ key }));
    try {
      ports.spares.prime(keys);
      const specs = await plan(ports, steps, options);
      for (const hooks of ports.hooks()) if (!options.ceiling) await hooks.beforeDispatch?.();
      options.signal?.throwIfAborted();
      return specs;
    } catch (error) {
      throw options.signal?.aborted ? CANCELLED : error;
    } finally {
      for (const withdraw of withdrawals) withdraw();
    }
  }

  /** Adds a run to its dispatch. */
  enlist(scope: Scope, spec: RunSpec, place: Pick<RunPlan, "depth" | "parent" | "replaces">): Job {
    const { step, stage, budgets, agent } = spec;
    const job = new Job(this.#ports.store, scope, newId(), spec);
    job.emit({ type: "planned", plan: { id: job.id, agent: agent.name, stage, step, budgets, ...place } });
    return job;
  }

  /** Resolves with the results of all the runs of these jobs' caller, once the jobs have ended. */
  async run(scope: Scope, jobs: readonly Job[], parent?: RunPlan["parent"]): Promise<RunResult[]> {
    const ports = this.#ports;
    const hold = ports.store.hold(scope.dispatchId);
    for (const job of jobs) this.jobs.set(job.id, job);
    const done = schedule(
      {
        slots: this.#slots,
        reserve: (job) => ports.spares.reserve(job.wish),
        execute: (...turn) => execute(ports, (...call) => this.#nest(...call), ...turn),
      },
      jobs,
    );
    this.#busy.add(done);
    await done;
    this.#busy.delete(done);
    for (const job of jobs) if (this.jobs.get(job.id) === job) this.jobs.delete(job.id);
    // The user may have retried or resumed one of them meanwhile.
    await ports.store.untilEnded(scope.dispatchId, (dispatch) => runsOf(dispatch, parent), scope.signal);
    const dispatch = ports.store.get(scope.dispatchId);
    hold.dispose();
    return dispatch ? resultsOf(dispatch, scope.reports, parent) : [];
  }

  async idle(): Promise<void> {
    while (this.#busy.size > 0) await Promise.all(this.#busy);
  }

  async #nest(caller: Job, callId: string, raw: unknown, outer: Scope): Promise<string> {
    const ports = this.#ports;
    const { step, agent, binding, tools } = caller.spec;
    const depth = caller.run.depth + 1;
    const maxDepth = Math.min(
      ports.settings(step.cwd).maxDepth,
      outer.maxDepth ?? Infinity,
      agent.maxDepth ?? Infinity,
    );
    if (depth > maxDepth) {
      throw new SubagentError(
        "refused",
        `This call would reach depth ${depth}, and the limit is ${maxDepth}. Do the work yourself.`,
      );
    }

    const request = parseRequest(raw);
    const { signal } = outer;
    const inherited = { model: modelName(binding.model), thinking: binding.thinking };
    const { mode, steps } = await admit(ports, request, {
      signal,
      author: "model",
      cwd: step.cwd,
      caller: inherited,
      mayCall: agent.mayCall,
    });

    // Some providers use a call's id again in a later turn.
    const repeated = caller.dispatch.runs.some(({ parent }) => parent?.runId === caller.id && parent.callId === callId);
    const parent = { runId: caller.id, callId: repeated ? `${callId}/${newId()}` : callId };
    const scope = { ...outer, maxDepth, caps: [...outer.caps, ...callCap(caller, parent, request.maxCost)] };
    const specs = await this.plan(steps, { signal, caps: scope.caps, ceiling: step.coordinator ? undefined : tools });
    const jobs = specs.map((spec) => this.enlist(scope, spec, { depth, parent }));
    const results = await this.run(scope, jobs, parent);

    const told = await describeResults({ id: scope.dispatchId, results }, ports.storage);
    const statuses = results.map(({ status }) => status);
    if (overallStatus(mode, statuses) === "failed") throw new Error(told);
    return told;
  }
}
