import type { DispatchResult } from "../protocol/api.ts";
import type { Answer } from "../protocol/run-events.ts";

export interface DispatchOptions {
  signal?: AbortSignal;
  /** A model's dispatch may only lower budgets, keeps its provider, and stays inside the workspace. */
  author?: "user" | "model";
  /** `provider/id` of the chat picker's model, for agents that inherit. */
  callerModel?: string;
  /** Runs this agent or workflow file wherever the request gives its name, even if another shadows it. */
  files?: readonly string[];
  /** Pauses before every step of a chain but the first. */
  stepByStep?: boolean;
  title?: string;
  /** Called once the dispatch is approved and in the store, before any run starts. */
  onStart?: (dispatchId: string) => void;
}

export interface Intent {
  agent?: string;
  /** The agent's file, if it may be a shadowed one. */
  file?: string;
}

/** The one way to start or steer work. Promises reject with a `SubagentError`, and nothing has started then. */
export interface Dispatcher {
  run(request: unknown, options?: DispatchOptions): Promise<DispatchResult>;
  /** Runs the coordinator, at depth 0, with only `task` and `create_subagent`. For a pi prompt template, `task` is also `subagent`. */
  coordinate(
    request: { instructions: string; task: string; template?: boolean },
    options?: DispatchOptions,
  ): Promise<DispatchResult>;
  /** Starts the same steps afresh, as a new dispatch. */
  again(dispatchId: string, options?: DispatchOptions): Promise<DispatchResult>;
  /** Goes on in an ended run's session: with a follow-up, or else where it stopped. Skipped steps then get their turn. */
  resume(dispatchId: string, runId: string, followUp?: string): Promise<DispatchResult>;
  /** Starts a step afresh, then the steps after it. Finished steps are not run again. */
  retry(dispatchId: string, runId: string): Promise<DispatchResult>;
  steer(runId: string, text: string): Promise<void>;
  answer(runId: string, questionId: string, answer: Answer): void;
  /** One run with all that it delegated, or the whole dispatch. */
  cancel(dispatchId: string, runId?: string): void;
  cancelAll(): void;
  /** A sign of intent: boots a spare, for this agent if one is named. */
  warm(intent?: Intent): void;
}
