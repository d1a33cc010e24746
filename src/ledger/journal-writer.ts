import { utimes } from "node:fs/promises";
import type { RunEvent, Tally } from "../protocol/run-events.ts";
import { elapsedMs, findRun } from "../run/select.ts";
import type { DispatchState } from "../run/state.ts";
import { journalFile } from "../system/storage.ts";
import { Appender, isUrgent, type WriteObserver } from "./appender.ts";
import { JOURNAL_VERSION as v, type JournalRecord } from "./journal-format.ts";
import { HEARTBEAT_MS, type WindowInfo } from "./windows.ts";

/** Appends this window's figures to its journal. Spend is on disk before the listener of its event returns. */
export class JournalWriter {
  /** How many records this window has made. */
  count = 0;
  readonly #file: string;
  readonly #window: WindowInfo;
  readonly #appender: Appender<JournalRecord>;
  /** The working time that is on record, for each started run. */
  readonly #recordedMs = new Map<string, number>();
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(storage: string, window: WindowInfo, observe: WriteObserver) {
    this.#file = journalFile(storage, window.id);
    this.#window = window;
    this.#appender = new Appender(this.#file, observe);
  }

  record(event: RunEvent, dispatch: DispatchState): void {
    if (event.type !== "started" && event.type !== "spent" && event.type !== "ended") return;
    const run = findRun(dispatch, event.runId);
    const recordedMs = this.#recordedMs.get(event.runId);
    if (!run?.model || (event.type === "ended" && recordedMs === undefined)) return;

    const totalMs = Math.round(elapsedMs(run, event.at));
    if (run.outcome) this.#recordedMs.delete(run.id);
    else this.#recordedMs.set(run.id, totalMs);
    this.#append({
      v,
      type: "run",
      at: event.at,
      run: run.id,
      dispatch: dispatch.id,
      parent: run.parent?.runId,
      agent: run.agent,
      depth: run.depth,
      model: run.model,
      status: run.outcome?.status ?? "running",
      ms: totalMs - (recordedMs ?? totalMs),
      tally: event.type === "spent" ? event.tally : undefined,
    });
    if (isUrgent(event)) this.flush();
  }

  recordCall(model: string, tally: Tally): void {
    this.#append({ v, type: "call", at: Date.now(), model, tally });
    this.flush();
  }

  recordReset(): void {
    this.#append({ v, type: "reset", at: Date.now() });
    this.flush();
  }

  /** While on, other windows can tell that this one's runs are live. */
  setBeating(on: boolean): void {
    if (on === (this.#heartbeat !== undefined)) return;
    clearInterval(this.#heartbeat);
    this.#heartbeat = on ? setInterval(() => this.#touch(), HEARTBEAT_MS).unref() : undefined;
    if (on) this.#introduce();
  }

  unwritten(): readonly JournalRecord[] {
    return this.#appender.unwritten;
  }

  flush(): void {
    this.#appender.flush(Infinity);
  }

  close(): void {
    this.flush();
    this.setBeating(false);
    this.#appender.close();
  }

  #introduce(): void {
    if (this.count > 0) return;
    this.count++;
    this.#appender.append({ v, type: "window", at: Date.now(), window: this.#window });
  }

  #append(record: JournalRecord): void {
    this.#introduce();
    this.count++;
    this.#appender.append(record);
  }

  #touch(): void {
    const now = new Date();
    utimes(this.#file, now, now).catch(() => {});
  }
}
