import { readTranscript, type StoredMessage } from "../pi/transcript.ts";
import { messageOf } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/run-events.ts";
import { reduce } from "../run/reducer.ts";
import type { DispatchState } from "../run/state.ts";
import { forEachSliced } from "../system/pace.ts";
import type { Outline, PlacedEvent } from "./outline-reader.ts";

/** The state that was live, from an outline and the session files that it names. */
export async function replay({ events }: Outline): Promise<DispatchState | undefined> {
  let state: DispatchState | undefined;
  const apply = (event: RunEvent): void => void (state = reduce(state, event));
  const byRun = Map.groupBy(events, ({ event }) => ("runId" in event ? event.runId : undefined));
  await forEachSliced(byRun.get(undefined) ?? [], ({ event }) => apply(event));
  // No run's events bear on another's, so one session file is open at a time.
  for (const [runId, own] of byRun) if (runId !== undefined) await replayRun(runId, own, apply);
  return state;
}

async function replayRun(runId: string, events: PlacedEvent[], apply: (event: RunEvent) => void): Promise<void> {
  const starts = events.flatMap(({ event }) => (event.type === "started" ? [event] : []));
  let messages: AsyncGenerator<StoredMessage, void> | undefined;
  let session: string | undefined;
  let next: StoredMessage | void = undefined;
  let running = false;
  let count = 0;

  async function pull(): Promise<StoredMessage | void> {
    try {
      return (await messages?.next())?.value;
    } catch (error) {
      // pi makes no file for a run that fails before its prompt.
      if (!events.some(({ event }) => event.type === "spent" && event.tally.turns > 0)) return;
      apply({ type: "notice", runId, level: "warning", text: `The transcript could not be read: ${messageOf(error)}` });
    }
  }

  /** Plays the present start's messages: up to the prompt or reply that follows so many of them. */
  async function play(after: number): Promise<void> {
    const until = starts[0] && starts[0].session === session ? starts[0].at : Infinity;
    for (; running && next && !(next.at >= until); next = await pull()) {
      if (next.events.some(({ type }) => type === "prompt" || type === "message")) {
        if (count >= after) return;
        count++;
      }
      // The outline has every notice, from whatever source.
      for (const event of next.events) if (event.type !== "notice") apply(event);
    }
  }

  try {
    for (const { event, after } of events) {
      if (after !== undefined) await play(after);
      if (event.type === "started" || event.type === "ended") {
        await play(Infinity);
        running = event.type === "started";
      }
      if (event.type === "started") {
        starts.shift();
        count = 0;
        if (event.session !== session) {
          await messages?.return();
          messages = readTranscript((session = event.session), runId);
          next = await pull();
        }
      }
      apply(event);
    }
  } finally {
    await messages?.return();
  }
}
