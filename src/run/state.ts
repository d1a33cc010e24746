import type { ChangesView } from "../protocol/changes.ts";
import type { FindingsView } from "../protocol/findings.ts";
import type { Link } from "../protocol/links.ts";
import type { Block, DispatchPlan, Outcome, Question, RunPlan, Tally } from "../protocol/run-events.ts";

export type Item =
  | { kind: "prompt"; text: string }
  /** `draft` is the block's index in a message that is still streaming. */
  | (Block & { draft?: number; links?: Link[] })
  | {
      kind: "tool";
      callId: string;
      name: string;
      args: Record<string, unknown>;
      output: string;
      state: "running" | "ok" | "error";
    }
  | { kind: "notice"; level: "info" | "warning"; text: string };

export interface RunState extends RunPlan {
  phase: "queued" | "running" | "ended";
  outcome?: Outcome;
  model?: string;
  session?: string;
  cwd: string;
  contextWindow?: number;
  contextTokens?: number;
  tally: Tally;
  /** Working time, apart from the stretch that began at `clockSince`. */
  activeMs: number;
  clockSince?: number;
  /** What had been used when the present allowance began. */
  before: { tally: Tally; activeMs: number };
  items: readonly Item[];
  /** The last text that the agent wrote since it was last started, after any report that it had already finished. */
  output: string;
  /** How much of `output` is such a report. A late steer makes the agent go on, and its answer must not replace that. */
  concludedChars: number;
  questions: readonly Question[];
  findings?: FindingsView;
  changes?: ChangesView;
}

export interface DispatchState extends DispatchPlan {
  /** Nested runs and replaced attempts too, in the order planned. */
  runs: readonly RunState[];
  /** What had been spent when `maxCost` was last renewed. */
  capFrom: number;
  changes?: ChangesView;
}
