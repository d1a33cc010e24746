import type { RunEvent } from "../protocol/run-events.ts";
import { outlineFile } from "../system/storage.ts";
import { Appender, isUrgent, type WriteObserver } from "./appender.ts";
import { OUTLINE_VERSION as v, type OutlineRecord, storedPath } from "./outline-format.ts";
import type { WindowInfo } from "./windows.ts";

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

/** Appends to one dispatch's outline whatever its session files will not hold. */
export class OutlineWriter {
  readonly #storage: string;
  readonly #appender: Appender<OutlineRecord>;
  readonly #runs = new Map<string, Progress>();
  #draftTimer: NodeJS.Timeout | undefined;

  constructor({ storage, dispatchId, window, observe, onWritten }: Options) {
    this.#storage = storage;
    this.#appender = new Appender(outlineFile(storage, dispatchId), observe, onWritten);
    this.#appender.append({ v, type: "window", window });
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
        return this.#append([{ ...event, session: storedPath(this.#storage, event.session) }]);
      case "ended":
        if (run) this.#append([...run.outputs.values(), ...run.deltas], run);
        this.#runs.delete(event.runId);
        return this.#append([event]);
      default:
        return this.#append([event]);
    }
  }

  flush(): void {
    this.#saveDrafts();
    this.#appender.flush(Infinity);
  }

  /** Drops what is not yet written. */
  close(): void {
    clearTimeout(this.#draftTimer);
    this.#appender.close();
  }

  #saveDrafts(): void {
    clearTimeout(this.#draftTimer);
    this.#draftTimer = undefined;
    for (const run of this.#runs.values()) this.#append(run.deltas.splice(0), run);
  }

  #append(events: readonly RunEvent[], run?: Progress): void {
    for (const event of events) this.#appender.append({ v, type: "event", event, after: run?.messages });
    if (events.some(isUrgent)) this.#appender.flush();
  }
}

function progressAfter(messages: number): Progress {
  return { messages, deltas: [], outputs: new Map() };
}
