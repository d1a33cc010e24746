import { mkdir, open } from "node:fs/promises";
import type { RunEvent } from "../protocol/run-events.ts";
import { jsonLine } from "./files.ts";
import { dispatchFolder, outlineFile } from "./layout.ts";
import { OUTLINE_VERSION as v, type OutlineRecord, storedPath } from "./outline-format.ts";
import type { WindowInfo } from "./windows.ts";
import { RETRY_MS, WRITE_DELAY_MS, type WriteObserver } from "./write-policy.ts";

/** pi stores a reply only once it is whole. One that takes longer than this is saved as it streams. */
const DRAFT_MS = 1000;

type EventOf<T> = Extract<RunEvent, { type: T }>;

/** A started run's place in its transcript, and what it has shown that pi may never store. */
interface Progress {
  messages: number;
  deltas: EventOf<"delta">[];
  outputs: Map<string, EventOf<"tool-output">>;
}

interface Options {
  storage: string;
  dispatchId: string;
  window: WindowInfo;
  observe: WriteObserver;
  /** Called whenever all is on disk, with the file's size. */
  onWritten: (size: number) => void;
}

/** Appends to one dispatch's outline whatever its session files will not hold. It never blocks, and never gives up. */
export class OutlineWriter {
  readonly #options: Options;
  readonly #runs = new Map<string, Progress>();
  readonly #waiting: OutlineRecord[];
  /** A line end first, in case a window that died left its last line torn. */
  #unwritten = Buffer.from("\n");
  #writing: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #draftTimer: NodeJS.Timeout | undefined;

  constructor(options: Options) {
    this.#options = options;
    this.#waiting = [{ v, type: "window", window: options.window }];
  }

  static stores({ type }: RunEvent): boolean {
    return !["asked", "answered", "links", "findings", "changes", "tool-call"].includes(type);
  }

  record(event: RunEvent): void {
    const run = "runId" in event ? this.#runs.get(event.runId ?? "") : undefined;
    switch (event.type) {
      case "prompt":
      case "message":
        if (run) this.#runs.set(event.runId, progressAfter(run.messages + 1));
        return;
      case "delta": {
        const last = run?.deltas.at(-1);
        if (last?.index === event.index) last.text += event.text;
        else run?.deltas.push({ ...event });
        this.#draftTimer ??= setTimeout(() => this.#saveDrafts(), DRAFT_MS).unref();
        return;
      }
      case "tool-output":
        run?.outputs.set(event.callId, event);
        return;
      case "notice":
        return this.#append([...(run?.deltas.splice(0) ?? []), event], run);
      case "started":
        this.#runs.set(event.runId, progressAfter(0));
        return this.#append([{ ...event, session: storedPath(this.#options.storage, event.session) }]);
      case "ended":
        if (run) this.#append([...run.outputs.values(), ...run.deltas], run);
        this.#runs.delete(event.runId);
        return this.#append([event]);
      case "spent":
        this.#append([event]);
        return void this.flush();
      default:
        return this.#append([event]);
    }
  }

  /** Resolves once all that was recorded is written, or has failed to be. */
  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#writing = this.#writing.then(() => this.#write()));
  }

  /** Drops what is not yet written. */
  async discard(): Promise<void> {
    this.#waiting.length = 0;
    await this.#writing;
    clearTimeout(this.#timer);
    clearTimeout(this.#draftTimer);
    this.#unwritten = Buffer.alloc(0);
    this.#options.observe(this, undefined);
  }

  #saveDrafts(): void {
    this.#draftTimer = undefined;
    for (const run of this.#runs.values()) this.#append(run.deltas.splice(0), run);
  }

  #append(events: readonly RunEvent[], run?: Progress): void {
    for (const event of events) this.#waiting.push({ v, type: "event", event, after: run?.messages });
    if (events.length > 0) this.#flushIn(WRITE_DELAY_MS);
  }

  #flushIn(ms: number): void {
    this.#timer ??= setTimeout(() => void this.flush(), ms).unref();
  }

  async #write(): Promise<void> {
    if (this.#isDrained()) return;
    const { storage, dispatchId, observe, onWritten } = this.#options;
    try {
      await mkdir(dispatchFolder(storage, dispatchId), { recursive: true });
      const file = await open(outlineFile(storage, dispatchId), "a");
      let size: number;
      try {
        while (!this.#isDrained()) {
          if (this.#unwritten.length === 0) this.#unwritten = Buffer.from(jsonLine(this.#waiting.shift()));
          const { bytesWritten } = await file.write(this.#unwritten);
          this.#unwritten = this.#unwritten.subarray(bytesWritten);
        }
        ({ size } = await file.stat());
      } finally {
        await file.close();
      }
      observe(this, undefined);
      if (this.#isDrained()) onWritten(size);
    } catch (error) {
      observe(this, error);
      this.#flushIn(RETRY_MS);
    }
  }

  #isDrained(): boolean {
    return this.#unwritten.length === 0 && this.#waiting.length === 0;
  }
}

function progressAfter(messages: number): Progress {
  return { messages, deltas: [], outputs: new Map() };
}
