import PQueue from "p-queue";
import { unlessAborted } from "../system/abort.ts";

/** The limit on runs at once, across every dispatch of the window. */
export class Slots {
  readonly #queue = new PQueue();
  readonly #limit: () => number;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  get free(): number {
    return Math.max(0, this.#limit() - this.#queue.pending - this.#queue.size);
  }

  /** Resolves with the function that gives the slot back. Deeper runs go first, so that begun trees finish. */
  acquire(depth: number, signal: AbortSignal): Promise<() => void> {
    const granted = Promise.withResolvers<() => void>();
    // p-queue would free a held slot as soon as its signal aborted, while the run was still stopping.
    const queued = new AbortController();
    const leave = (): void => queued.abort(signal.reason);
    if (signal.aborted) leave();
    signal.addEventListener("abort", leave);
    const hold = (): Promise<void> => new Promise((release) => granted.resolve(release));
    this.#queue.concurrency = this.#limit();
    this.#queue
      .add(
        () => {
          signal.removeEventListener("abort", leave);
          return hold();
        },
        { priority: depth, signal: queued.signal },
      )
      .catch(granted.reject);
    return granted.promise;
  }
}

/** One run's claim on a slot. It holds none while it waits for other runs, so that nesting cannot deadlock. */
export class Seat {
  readonly #acquire: () => Promise<() => void>;
  #held: Promise<() => void> | undefined;
  #away = 0;

  constructor(slots: Slots, depth: number, signal: AbortSignal) {
    this.#acquire = () => slots.acquire(depth, signal);
  }

  async sit(): Promise<void> {
    await (this.#held ??= this.#acquire());
  }

  leave(): void {
    this.#held?.then(
      (release) => release(),
      () => undefined,
    );
    this.#held = undefined;
  }

  /** Once the signal has aborted, nobody wants the result, so no slot is waited for. */
  async lend<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.#away++;
    this.leave();
    try {
      return await work();
    } finally {
      if (--this.#away === 0) await unlessAborted(this.sit(), signal);
    }
  }
}
