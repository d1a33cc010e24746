import type { RunEvent } from "../protocol/run-events.ts";
import { reduce } from "../run/reducer.ts";
import { isLive, runsOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import { statOf } from "../system/files.ts";
import { readJsonLines } from "../system/json-lines.ts";
import { journalFile, outlineFile } from "../system/storage.ts";
import { CUT_OFF } from "./book.ts";
import { actualPath, type EventRecord, outlineRecordSchema } from "./outline-format.ts";
import { hasExited, hasFallenSilent, type WindowInfo } from "./windows.ts";

export type PlacedEvent = Pick<EventRecord, "event" | "after">;

export interface Outline {
  /** With the endings of the runs that a dead window left unfinished. */
  events: PlacedEvent[];
  /** All but the transcripts. */
  state: DispatchState;
  sessions: Set<string>;
  size: number;
  /** The window in which it is running now. */
  liveIn?: WindowInfo;
  /** Only a longer file could say otherwise: it has ended, or its window has certainly exited. */
  certain: boolean;
}

/** Undefined if there is none, or its first record is lost. */
export async function readOutline(storage: string, dispatchId: string): Promise<Outline | undefined> {
  const file = outlineFile(storage, dispatchId);
  const stats = await statOf(file);
  if (!stats) return undefined;

  const events: PlacedEvent[] = [];
  const sessions = new Set<string>();
  let state: DispatchState | undefined;
  let writer: WindowInfo | undefined;
  let lastAt = 0;

  function add({ event, after }: PlacedEvent): void {
    if (event.type === "started") sessions.add((event.session = actualPath(storage, event.session)));
    if ("at" in event) lastAt = event.at;
    if (after === undefined) state = reduce(state, event);
    events.push({ event, after });
  }
  function abandon(): void {
    const left = state;
    if (left) for (const run of left.runs) for (const event of endingOf(left, run, lastAt || left.at)) add({ event });
  }

  await readJsonLines(file, 0, (value) => {
    const record = outlineRecordSchema.safeParse(value).data;
    if (record?.type === "event") add(record);
    if (record?.type !== "window") return;
    if (record.window.id !== writer?.id) abandon();
    writer = record.window;
  });
  if (!state) return undefined;

  const certain = !writer || !isLive(state) || hasExited(writer);
  const heartbeat = writer && !certain ? await statOf(journalFile(storage, writer.id)) : undefined;
  const live = !certain && !hasFallenSilent(Math.max(stats.mtimeMs, heartbeat?.mtimeMs ?? 0));
  if (!live) abandon();
  return { events, state, sessions, size: stats.size, liveIn: live ? writer : undefined, certain };
}

/** As on a clean shutdown: a step whose turn had not come is skipped, and any other can be continued. */
function endingOf(dispatch: DispatchState, run: RunState, at: number): RunEvent[] {
  const { id: runId, phase, session, model = "" } = run;
  if (phase === "ended") return [];
  const behind = runsOf(dispatch, run.parent).some(
    ({ stage, outcome }) => stage < run.stage && outcome?.status !== "ok",
  );
  const ended: RunEvent = {
    type: "ended",
    runId,
    at,
    outcome: { status: behind && !session ? "skipped" : "interrupted" },
  };
  return phase === "queued" ? [ended] : [{ type: "spent", runId, at, model, tally: CUT_OFF }, ended];
}
