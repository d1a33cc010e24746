import type { RunStatus } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { headline } from "../run/format.ts";
import { dispatchStatus, dispatchTally } from "../run/select.ts";
import type { DispatchState } from "../run/state.ts";

export interface RunSummary {
  id: string;
  parentId?: string;
  agent: string;
  task: string;
  status: RunStatus | "queued";
  tally: Tally;
  /** Whether it has a session to go on in. */
  started: boolean;
  /** A retry has taken its place. */
  replaced: boolean;
}

/** What a list shows of a dispatch. It is small, however long the tasks were. */
export interface DispatchSummary {
  id: string;
  title: string;
  at: number;
  status: RunStatus;
  tally: Tally;
  /** It is live in another window. */
  elsewhere: boolean;
  runs: RunSummary[];
}

export function summaryOf(dispatch: DispatchState, elsewhere: boolean): DispatchSummary {
  const { id, title, at } = dispatch;
  const runs = dispatch.runs.map(({ id, parent, agent, step, phase, outcome, tally, session }) => ({
    id,
    parentId: parent?.runId,
    agent,
    // A slice would keep the whole task alive; a copy does not.
    task: Buffer.from(headline(step.request ?? step.task)).toString(),
    status: outcome?.status ?? (phase === "queued" ? ("queued" as const) : ("running" as const)),
    tally,
    started: session !== undefined,
    replaced: dispatch.runs.some(({ replaces }) => replaces === id),
  }));
  return { id, title, at, status: dispatchStatus(dispatch), tally: dispatchTally(dispatch), elsewhere, runs };
}
