import type { RunEvent } from "../../protocol/run-events.ts";
import type { RunStore } from "../../run/store.ts";

const AFTER_EVENT_MS = 200;
/** Other windows' runs show only in their files, and the death of a window in no file at all. */
const POLL_MS = 2000;

const CHANGES: ReadonlySet<RunEvent["type"]> = new Set(["planned", "queued", "started", "spent", "ended"]);

/** Calls `update`, one call at a time, whenever runs may have changed in any window. Idle unless it is active. */
export class Watch {
  readonly #update: () => Promise<void>;
  readonly #subscription: { dispose(): void };
  #active = false;
  #busy = false;
  #timer: NodeJS.Timeout | undefined;
  #dueAt = Infinity;

  /** `update` must not reject. */
  constructor(store: RunStore, update: () => Promise<void>) {
    this.#update = update;
    this.#subscription = store.subscribe(({ type }) => CHANGES.has(type) && this.#schedule(AFTER_EVENT_MS));
  }

  setActive(active: boolean): void {
    if (active === this.#active) return;
    this.#active = active;
    if (active) return this.now();
    clearTimeout(this.#timer);
    this.#dueAt = Infinity;
  }

  now(): void {
    this.#schedule(0);
  }

  dispose(): void {
    this.setActive(false);
    this.#subscription.dispose();
  }

  #schedule(ms: number): void {
    if (!this.#active || performance.now() + ms >= this.#dueAt) return;
    this.#dueAt = performance.now() + ms;
    this.#arm();
  }

  #arm(): void {
    clearTimeout(this.#timer);
    if (this.#busy || this.#dueAt === Infinity) return;
    this.#timer = setTimeout(() => void this.#run(), Math.max(0, this.#dueAt - performance.now()));
  }

  async #run(): Promise<void> {
    [this.#busy, this.#dueAt] = [true, Infinity];
    await this.#update();
    this.#busy = false;
    this.#schedule(POLL_MS);
    this.#arm();
  }
}
