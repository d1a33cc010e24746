import { closeSync, mkdirSync, openSync, writeSync } from "node:fs";
import { utimes } from "node:fs/promises";
import type { RunEvent, Tally } from "../protocol/run-events.ts";
import { elapsedMs, findRun } from "../run/select.ts";
import type { DispatchState } from "../run/state.ts";
import { jsonLine } from "./files.ts";
import { JOURNAL_VERSION as v, type JournalRecord } from "./journal-format.ts";
import { journalFile, journalsFolder } from "./layout.ts";
import { HEARTBEAT_MS, type WindowInfo } from "./windows.ts";
import { RETRY_MS, WRITE_DELAY_MS, type WriteObserver } from "./write-policy.ts";

/**
 * Appends this window's figures to its journal. Spend is written before the event's listener returns, in one small
 * write, so that a killed host loses none. What cannot be written is kept and tried again.
 */
export class JournalWriter {
  /** How many records this window has made. */
  count = 0;
  readonly #storage: string;
  readonly #window: WindowInfo;
  readonly #observe: WriteObserver;
  /** The working time that is on record, for each started run. */
  readonly #recordedMs = new Map<string, number>();
  readonly #waiting: JournalRecord[] = [];
  /** Of the first waiting record. */
  #bytesWritten = 0;
  #fd: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(storage: string, window: WindowInfo, observe: WriteObserver) {
    this.#storage = storage;
    this.#window = window;
    this.#observe = observe;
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
    if (event.type === "started") this.#flushIn(WRITE_DELAY_MS);
    else this.flush();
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
    return this.#waiting;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    try {
      for (let record = this.#waiting[0]; record; record = this.#waiting[0]) {
        const line = Buffer.from(jsonLine(record));
        while (this.#bytesWritten < line.length)
          this.#bytesWritten += writeSync(this.#open(), line, this.#bytesWritten);
        this.#waiting.shift();
        this.#bytesWritten = 0;
      }
      this.#observe(this, undefined);
    } catch (error) {
      this.#observe(this, error);
      this.#flushIn(RETRY_MS);
    }
  }

  close(): void {
    this.flush();
    clearTimeout(this.#timer);
    this.setBeating(false);
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
  }

  #introduce(): void {
    if (this.count > 0) return;
    this.count = this.#waiting.push({ v, type: "window", at: Date.now(), window: this.#window });
    this.#flushIn(WRITE_DELAY_MS);
  }

  #append(record: JournalRecord): void {
    this.#introduce();
    this.#waiting.push(record);
    this.count++;
  }

  #flushIn(ms: number): void {
    this.#timer ??= setTimeout(() => this.flush(), ms).unref();
  }

  #open(): number {
    if (this.#fd === undefined) mkdirSync(journalsFolder(this.#storage), { recursive: true });
    return (this.#fd ??= openSync(journalFile(this.#storage, this.#window.id), "a"));
  }

  #touch(): void {
    const now = new Date();
    utimes(journalFile(this.#storage, this.#window.id), now, now).catch(() => {});
  }
}
