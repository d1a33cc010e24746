import { closeSync, fstatSync, mkdirSync, openSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import type { RunEvent } from "../protocol/run-events.ts";
import { totalTokens } from "../run/tally.ts";
import { jsonLine } from "../system/json-lines.ts";

/** Records wait this long, so that no write stands between a dispatch and its first model request. */
const DELAY_MS = 50;
const RETRY_MS = 5000;
/** Past this much, as with long tasks, the rest is left to a later turn of the event loop. */
const BYTES_AT_ONCE = 1024 * 1024;

/** Whether an event must be on disk before its listener returns. None comes before a run's first request. */
export function isUrgent(event: RunEvent): boolean {
  return event.type === "ended" || (event.type === "spent" && totalTokens(event.tally) + event.tally.cost > 0);
}

/** Told after each attempt to write: the error, or undefined if it went well. */
export type WriteObserver = (appender: object, error: unknown) => void;

/** Reports the first failure, and no other until every appender has caught up. */
export function reportOnce(report: (error: unknown) => void): WriteObserver {
  const failing = new Set<object>();
  return (appender, error) => {
    if (error === undefined) return void failing.delete(appender);
    if (failing.size === 0) report(error);
    failing.add(appender);
  };
}

/**
 * Appends records to a JSONL file. Writes are synchronous, so that what `flush` has written survives a kill in the same
 * tick. What cannot be written is kept, and later goes on from the very byte at which it stopped.
 */
export class Appender<T> {
  readonly #file: string;
  readonly #observe: WriteObserver;
  readonly #onWritten: ((size: number) => void) | undefined;
  readonly #waiting: T[] = [];
  /** What is left of the first waiting record. */
  #rest: Buffer | undefined;
  #fd: number | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** `onWritten` gets the file's size whenever nothing is left to write. */
  constructor(file: string, observe: WriteObserver, onWritten?: (size: number) => void) {
    this.#file = file;
    this.#observe = observe;
    this.#onWritten = onWritten;
  }

  get unwritten(): readonly T[] {
    return this.#waiting;
  }

  /** The record is written soon, and must not change meanwhile. */
  append(record: T): void {
    this.#waiting.push(record);
    this.#flushIn(DELAY_MS);
  }

  flush(limit = BYTES_AT_ONCE): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#waiting.length === 0) return;
    try {
      const fd = this.#open();
      for (let written = 0; this.#waiting.length > 0;) {
        if (written >= limit) return this.#flushIn(0);
        this.#rest ??= Buffer.from(jsonLine(this.#waiting[0]));
        const bytes = writeSync(fd, this.#rest);
        written += bytes;
        this.#rest = bytes < this.#rest.length ? this.#rest.subarray(bytes) : undefined;
        if (!this.#rest) this.#waiting.shift();
      }
      this.#observe(this, undefined);
      this.#onWritten?.(fstatSync(fd).size);
    } catch (error) {
      this.#observe(this, error);
      this.#flushIn(RETRY_MS);
    }
  }

  /** Drops what is not yet written. */
  close(): void {
    clearTimeout(this.#timer);
    const fd = this.#fd;
    this.#timer = this.#rest = this.#fd = undefined;
    this.#waiting.length = 0;
    this.#observe(this, undefined);
    if (fd !== undefined) closeSync(fd);
  }

  #flushIn(ms: number): void {
    this.#timer ??= setTimeout(() => this.flush(), ms).unref();
  }

  #open(): number {
    if (this.#fd !== undefined) return this.#fd;
    mkdirSync(dirname(this.#file), { recursive: true });
    this.#fd = openSync(this.#file, "a");
    // A window that died may have left its last line torn.
    if (fstatSync(this.#fd).size > 0) this.#rest = Buffer.from(`\n${jsonLine(this.#waiting[0])}`);
    return this.#fd;
  }
}
