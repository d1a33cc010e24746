import type { Wish } from "../pi/spares.ts";
import type { Answer, Question, RunEvent } from "../protocol/run-events.ts";
import { findRun, runsOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import type { RunStore } from "../run/store.ts";
import type { Cap } from "./caps.ts";
import type { Clock } from "./clock.ts";
import type { RunSpec } from "./plan.ts";
import type { Report, RunContext } from "./ports.ts";

/** What the runs of one caller share. */
export interface Scope {
  dispatchId: string;
  signal?: AbortSignal;
  caps: readonly Cap[];
  parentClock?: Clock;
  /** The lowest nesting limit of the agents above. */
  maxDepth?: number;
  /** By run, for the whole dispatch. */
  reports: Map<string, Report>;
}

/** One go at a run, from its place in the queue to its end: the handle by which it is cancelled, steered and answered. */
export class Job {
  readonly id: string;
  readonly spec: RunSpec;
  readonly scope: Scope;
  readonly signal: AbortSignal;
  readonly wish: Wish;
  /** For a run that goes on in its session: what it is told. */
  readonly followUp: string | undefined;
  /** Steering that came before there was a process to take it. */
  readonly early: string[] = [];
  steer: (text: string) => Promise<void> = async (text) => void this.early.push(text);

  readonly #store: RunStore;
  readonly #controller = new AbortController();
  readonly #questions = new Map<string, (answer: Answer) => void>();

  constructor(store: RunStore, scope: Scope, id: string, spec: RunSpec, resume?: { session: string; text: string }) {
    this.#store = store;
    this.id = id;
    this.spec = spec;
    this.scope = scope;
    this.followUp = resume?.text;
    this.signal = AbortSignal.any([this.#controller.signal, scope.signal ?? []].flat());
    this.wish = { key: resume ? { ...spec.key, session: resume.session } : spec.key, binding: () => spec.binding };
  }

  get dispatch(): DispatchState {
    return required(this.#store.get(this.scope.dispatchId));
  }

  get run(): RunState {
    return required(findRun(this.dispatch, this.id));
  }

  context(signal = this.signal): RunContext {
    return { dispatch: this.dispatch, run: this.run, canWrite: this.spec.binding.canWrite, signal };
  }

  emit(event: RunEvent): void {
    this.#store.emit(this.scope.dispatchId, event);
  }

  /** The runs of the stages before this one's, once none is live. The user may have retried or resumed some. */
  async earlier(): Promise<RunState[]> {
    const { parent, stage } = this.run;
    const choose = (dispatch: DispatchState): RunState[] => runsOf(dispatch, parent).filter((run) => run.stage < stage);
    await this.#store.untilEnded(this.scope.dispatchId, choose, this.signal);
    this.signal.throwIfAborted();
    return choose(this.dispatch);
  }

  abort(reason: Error): void {
    this.#controller.abort(reason);
  }

  /** Shows a question on the run's card. It counts as dismissed when the signal aborts. */
  async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) return undefined;
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const dismiss = (): void => resolve(undefined);
    this.#questions.set(question.id, resolve);
    signal.addEventListener("abort", dismiss);
    this.emit({ type: "asked", runId: this.id, question });
    const answer = await promise;
    signal.removeEventListener("abort", dismiss);
    this.#questions.delete(question.id);
    this.emit({ type: "answered", runId: this.id, questionId: question.id });
    return answer;
  }

  answer(questionId: string, answer: Answer): void {
    this.#questions.get(questionId)?.(answer);
  }
}

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("A live run is missing from the store.");
  return value;
}
