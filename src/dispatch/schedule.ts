import { randomUUID } from "node:crypto";
import { IDLE_MS } from "../pi/spares.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import type { Outcome } from "../protocol/run-events.ts";
import { STATUS_LABELS } from "../run/format.ts";
import { stagesOf } from "../run/select.ts";
import type { RunState } from "../run/state.ts";
import { INTERRUPTED, RUN_CANCELLED, unlessAborted } from "../system/abort.ts";
import { reachedCap } from "./caps.ts";
import { handoverOf } from "./handover.ts";
import type { Job } from "./job.ts";
import { Seat, type Slots } from "./slots.ts";

export interface Scheduler {
  slots: Slots;
  /** Says that a job will soon want a process. Returns the function that withdraws this. */
  reserve(job: Job): () => void;
  /** Runs one job, which holds a slot. `previous` is the hand-over, for a step that has one. */
  execute(job: Job, seat: Seat, previous: string | undefined): Promise<Outcome>;
}

/** Takes one caller's jobs through their stages. Every job gets an `ended` event, and nothing rejects. */
export async function schedule(scheduler: Scheduler, jobs: readonly Job[]): Promise<void> {
  let onDeck: Promise<unknown> = Promise.resolve();
  let due: Promise<unknown> = onDeck;
  for (const stage of stagesOf(jobs.map((job) => ({ job, stage: job.spec.stage })))) {
    const waits = { onDeck, due, handover: sharedHandover() };
    const ended = stage.map(async ({ job }) => {
      const outcome = await takeTurn(scheduler, job, waits).catch((error: unknown) => failure(job, error));
      job.emit({ type: "ended", runId: job.id, at: Date.now(), outcome });
    });
    onDeck = due;
    due = Promise.all([due, ...ended]);
  }
  await due;
}

export function failure({ signal }: Pick<Job, "signal">, error: unknown): Outcome {
  if (signal.aborted) return { status: signal.reason === INTERRUPTED ? "interrupted" : "cancelled" };
  return {
    status: "failed",
    error: messageOf(error),
    cure: error instanceof SubagentError ? error.cure : { kind: "show-log" },
  };
}

type Handover = (job: Job, before: readonly RunState[]) => Promise<string | undefined>;

async function takeTurn(
  scheduler: Scheduler,
  job: Job,
  { onDeck, due, handover }: { onDeck: Promise<unknown>; due: Promise<unknown>; handover: Handover },
): Promise<Outcome> {
  const { signal, run } = job;
  const seat = new Seat(scheduler.slots, run.depth, signal);
  const followsAStage = run.stage > 0 && job.followUp === undefined;
  let withdraw: (() => void) | undefined;
  let earlier: RunState[] = [];
  try {
    try {
      await unlessAborted(onDeck, signal);
      withdraw = scheduler.reserve(job);
      await unlessAborted(due, signal);
      if (followsAStage) earlier = await job.earlier();
    } catch (error) {
      if (followsAStage && signal.reason !== RUN_CANCELLED) return { status: "skipped" };
      throw error;
    }

    let previous: string | undefined;
    if (followsAStage) {
      const stopped = earlier.find(({ outcome }) => outcome?.status !== "ok");
      if (stopped) return { status: "skipped", error: whySkipped(stopped) };
      // A pause may last all day, and a waiting process holds memory.
      const expiry = setTimeout(withdraw, IDLE_MS).unref();
      previous = await handover(
        job,
        earlier.filter(({ stage }) => stage === run.stage - 1),
      );
      clearTimeout(expiry);
      if (previous === undefined) job.abort(RUN_CANCELLED);
    }

    await seat.sit();
    signal.throwIfAborted();
    const budget = reachedCap(job.scope.caps);
    return budget ? { status: "budget", budget } : await scheduler.execute(job, seat, previous);
  } finally {
    withdraw?.();
    seat.leave();
  }
}

/** The runs of a stage get one hand-over, so the user is asked once. Undefined if they dismissed it. */
function sharedHandover(): Handover {
  let edited: Promise<unknown> | undefined;
  return async (job, before) => {
    const text = handoverOf(before);
    if (!job.spec.step.pause) return text;
    const title = `Hand-over from ${before.map(({ agent }) => agent).join(", ")}`;
    edited ??= job.ask({ id: randomUUID(), kind: "handover", title, text }, job.signal);
    const answer = await unlessAborted(edited, job.signal);
    return typeof answer === "string" ? answer : undefined;
  };
}

function whySkipped({ stage, agent, outcome }: RunState): string {
  return `Step ${stage + 1} (${agent}) did not finish: ${STATUS_LABELS[outcome?.status ?? "running"].toLowerCase()}.`;
}
