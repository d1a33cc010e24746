import type { PiChild } from "../pi/child.ts";
import type { PiEvent, ReplyEnd } from "../pi/records.ts";
import type { RequestKind } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import { modelName } from "../protocol/models.ts";
import type { Outcome, Tally } from "../protocol/run-events.ts";
import { NO_SPEND, priced, totalTokens } from "../run/tally.ts";
import { Meter } from "./budget.ts";
import type { Cap } from "./caps.ts";
import { Clock } from "./clock.ts";
import type { Job } from "./job.ts";
import { outcomeOf } from "./outcome.ts";
import { failure } from "./schedule.ts";

/** For pi to end a command and write down the reply that it was cut off in. */
const ABORT_MS = 1500;
/** pi says nothing when one of its extensions swallows a prompt. */
const BEGIN_MS = 30_000;
const UNREPORTED: Tally = { ...NO_SPEND, caveats: ["at-least"] };

/** The exchange with one process, from the task to the moment that pi has settled or must be given up. */
export class Conversation {
  readonly clock: Clock;
  readonly #job: Job;
  readonly #child: PiChild;
  readonly #meter: Meter;
  readonly #over = Promise.withResolvers<void>();
  readonly #ended = new AbortController();
  /** Why we stopped it, which pi cannot know. */
  #stopped: Outcome | undefined;
  #reply: ReplyEnd | undefined;
  #requestOut = false;
  /** pi reports the usage of a summary only if it succeeds. */
  #summaryOut = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(job: Job, child: PiChild, caps: readonly Cap[]) {
    this.#job = job;
    this.#child = child;
    this.#meter = new Meter(() => job.run, caps);
    this.clock = new Clock({
      limitMs: job.spec.budgets.timeoutMs ?? 0,
      parent: job.scope.parentClock,
      onChange: (running) => job.emit({ type: "clock", runId: job.id, at: Date.now(), running }),
      onTimeout: () => this.#stop({ status: "budget", budget: this.#meter.gauge("time") }),
    });
  }

  async run(text: string, name: string | undefined): Promise<Outcome> {
    const [job, child] = [this.#job, this.#child];
    if (job.signal.aborted) {
      this.clock.stop();
      return failure(job, undefined);
    }
    const { binding, tools, step } = job.spec;
    const advise = (): ReturnType<Meter["advise"]> => (tools.length > 0 ? this.#meter.advise() : { lastTurn: false });
    Object.assign(child.bridge.handlers, { advise, permit: (kind: RequestKind) => this.#permit(kind) });
    child.attach(job.id, (event) => this.#onEvent(event));

    const fail = (error: unknown): void => {
      this.#stopped ??= failure(job, error);
      this.#over.resolve();
    };
    void child.exited.then(fail);
    job.signal.addEventListener("abort", () => this.#stop(failure(job, undefined)), { signal: this.#ended.signal });
    this.#timer = setTimeout(() => {
      if (job.run.questions.length > 0) this.#timer?.refresh();
      else
        fail(
          new SubagentError("unavailable", "pi did not begin the task. One of its extensions may have taken it.", {
            kind: "show-log",
          }),
        );
    }, BEGIN_MS);

    // So that an unknown cost does not show as $0 until the first reply.
    if (binding.model.pricing === "unpriced") this.#spend(NO_SPEND);
    const started = child.bridge.call("start", { binding, text, name, advice: advise() }).catch(fail);
    job.steer = (steering) => started.then(() => child.bridge.call("steer", steering));
    for (const steering of job.early) job.steer(steering).catch(() => undefined);

    await this.#over.promise;
    job.steer = () => Promise.reject(new SubagentError("invalid", "The run has already finished."));
    clearTimeout(this.#timer);
    this.#ended.abort();
    this.clock.stop();
    if (this.#requestOut || this.#summaryOut) this.#spend(UNREPORTED);
    const budget = this.#meter.lastTurnTaken();
    return this.#stopped ?? (budget ? { status: "budget", budget } : outcomeOf(this.#reply, step.agent));
  }

  #permit(kind: RequestKind): boolean {
    const isTurn = kind === "turn";
    const budget = this.#meter.stop();
    if (isTurn && budget) this.#stopped ??= { status: "budget", budget };
    const allowed = !budget && !this.#stopped;
    if (isTurn) this.#requestOut = allowed;
    if (kind !== "other") {
      if (this.#summaryOut) this.#spend(UNREPORTED);
      this.#summaryOut = allowed && kind === "summary";
    }
    return allowed;
  }

  #stop(outcome: Outcome): void {
    this.#stopped ??= outcome;
    this.#child.abort();
    this.#ended.abort();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(this.#over.resolve, ABORT_MS);
  }

  #onEvent(event: PiEvent): void {
    const job = this.#job;
    switch (event.type) {
      case "frame":
        return;
      case "transcript":
        return job.emit(event.event);
      case "began":
        if (this.#stopped) return this.#child.abort();
        this.#requestOut ||= this.#reply === undefined;
        return clearTimeout(this.#timer);
      case "usage": {
        const { reply, tally, model } = event;
        if (!model) this.#summaryOut = false;
        if (!reply) return this.#spend(tally, model);
        // pi records an aborted reply even for a request that we kept it from sending.
        if (this.#stopped && !this.#requestOut && totalTokens(tally) === 0) return;
        this.#requestOut = false;
        this.#reply = reply;
        return this.#spend(tally, model, totalTokens(tally) || undefined);
      }
      case "question": {
        const { question, timeoutMs } = event;
        const signal = AbortSignal.any([this.#ended.signal, timeoutMs ? AbortSignal.timeout(timeoutMs) : []].flat());
        return void this.clock
          .waitFor(() => job.ask(question, signal))
          .then((answer) => this.#child.answer(question.id, answer));
      }
      case "rejected":
        if (this.#reply || this.#requestOut)
          return job.emit({ type: "notice", runId: job.id, level: "warning", text: event.error });
        this.#stopped ??= outcomeOf({ reason: "error", error: event.error }, job.spec.step.agent);
        return this.#over.resolve();
      case "settled":
        if (this.#reply || this.#stopped || this.#requestOut) this.#over.resolve();
    }
  }

  #spend(tally: Tally, named?: string, contextTokens?: number): void {
    const { id: runId, spec, run } = this.#job;
    const model = named ?? run.model ?? modelName(spec.binding.model);
    const info = spec.models.find((each) => modelName(each) === model);
    this.#job.emit({ type: "spent", runId, at: Date.now(), model, tally: priced(tally, info), contextTokens });
  }
}
