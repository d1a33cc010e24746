import type { Tally } from "../protocol/run-events.ts";
import { addTallies, NO_SPEND, totalTokens } from "../run/tally.ts";
import type { CallRecord, JournalRecord, RunRecord } from "./journal-format.ts";
import type { WindowInfo } from "./windows.ts";

/** Midnight falls on a quarter hour in every time zone. */
export const QUARTER_HOUR_MS = 15 * 60_000;

/** Records of one run, from `from` to `at`, that no filter could tell apart, added up. */
export type RunEntry = Omit<RunRecord, "v"> & { from: number; tally: Tally };
export type Entry = RunEntry | Omit<CallRecord, "v">;

/** The fold of one journal: about one entry for each run, however many turns it took. */
export class Book {
  readonly entries: Entry[] = [];
  /** How much of the journal is in it. */
  bytes = 0;
  window: WindowInfo | undefined;
  /** The last reset that this journal holds, or 0. */
  resetAt = 0;
  /** A reset, in any journal of the workspace, across which no records are added up. */
  cut = 0;
  /** The index of the last entry of each run that has not ended. */
  readonly #running = new Map<string, number>();

  add(record: JournalRecord): void {
    switch (record.type) {
      case "window":
        this.window = record.window;
        return;
      case "reset":
        this.resetAt = Math.max(this.resetAt, record.at);
        return;
      case "call":
        return this.put(record);
      case "run":
        return this.#addRun(record);
    }
  }

  put(entry: Entry, index = this.entries.length): void {
    this.entries[index] = entry;
    if (entry.type !== "run") return;
    if (entry.status === "running") this.#running.set(entry.run, index);
    else if (this.#running.size > 0) this.#running.delete(entry.run);
  }

  get hasRunning(): boolean {
    return this.#running.size > 0;
  }

  /** Whether some entry holds spend from both sides of a moment. */
  straddles(at: number): boolean {
    return this.entries.some((entry) => entry.type === "run" && entry.from <= at && at < entry.at);
  }

  /** The entries, for a window that is gone: what it left running was interrupted, perhaps in mid-reply. */
  abandoned(): Entry[] {
    const entries = [...this.entries];
    for (const index of this.#running.values()) {
      const entry = entries[index] as RunEntry;
      entries[index] = { ...entry, status: "interrupted", tally: addTallies(entry.tally, CUT_OFF) };
    }
    return entries;
  }

  #addRun(record: RunRecord): void {
    const { model, run, dispatch, parent, agent, status, at, ms, depth, tally = NO_SPEND } = record;
    const entry: RunEntry = {
      type: "run",
      model,
      run,
      dispatch,
      parent,
      agent,
      status,
      at,
      from: at,
      ms,
      depth,
      tally,
    };
    const index = this.#running.get(run);
    const last = index === undefined ? undefined : (this.entries[index] as RunEntry);
    if (!last || !this.#joins(last, record)) return this.put(entry);
    this.put(Object.assign(entry, { from: last.from, ms: last.ms + ms, tally: addTallies(last.tally, tally) }), index);
  }

  #joins(last: RunEntry, { at, model }: RunRecord): boolean {
    const cut = Math.max(this.cut, this.resetAt);
    return (
      (last.model === model || totalTokens(last.tally) === 0) &&
      Math.floor(last.at / QUARTER_HOUR_MS) === Math.floor(at / QUARTER_HOUR_MS) &&
      last.at > cut === at > cut
    );
  }
}

/** Added to a run whose window went away without a word. */
export const CUT_OFF: Tally = { ...NO_SPEND, caveats: ["at-least"] };
