import type { RunStatus } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { headline } from "../run/format.ts";
import { dispatchStatus, dispatchTally, isReplaced, statusOf } from "../run/select.ts";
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
  const runs = dispatch.runs.map((run) => ({
    id: run.id,
    parentId: run.parent?.runId,
    agent: run.agent,
    // A slice would keep the whole task alive; a copy does not.
    task: Buffer.from(headline(run.step.request ?? run.step.task)).toString(),
    status: statusOf(run),
    tally: run.tally,
    started: run.session !== undefined,
    replaced: isReplaced(dispatch, run.id),
  }));
  return { id, title, at, status: dispatchStatus(dispatch), tally: dispatchTally(dispatch), elsewhere, runs };
}
