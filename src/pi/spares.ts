import { availableParallelism } from "node:os";
import { isDeepStrictEqual } from "node:util";
import type { Binding, Inventory } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import type { Booted, SpareKey } from "./launcher.ts";

/** How long a process may wait for a task that is not sure to come. */
export const IDLE_MS = 10 * 60_000;
/** A boot would take the processor from a run that is just sending its first request. */
const QUIET_MS = 60;
/** The same, for a process that had no time to prepare. */
const COLD_QUIET_MS = 250;
/** Calls that keep coming would otherwise put off every boot and discard for ever. */
const LONGEST_PAUSE_MS = 1000;

/** A process that will be wanted, and the agent that it will probably be. */
export interface Wish {
  key: SpareKey;
  binding?: (inventory: Inventory) => Promise<Binding | undefined> | Binding | undefined;
}

interface Spare {
  key: SpareKey;
  booting: Promise<Booted>;
  booted?: Booted;
  stop: AbortController;
  wish?: Wish;
}

type BootListener = (inventory: Inventory, key: SpareKey) => void;

export interface SparesOptions {
  boot(key: SpareKey, signal: AbortSignal): Promise<Booted>;
  /** How many of the waiting tasks get a process ahead of time. */
  lookahead(): number;
  idleMs?: number;
}

/** Boots processes ahead of need: for the tasks that are next, and one more for the latest sign of intent. */
export class Spares {
  readonly #options: SparesOptions;
  readonly #idle = new Set<Spare>();
  readonly #reserved = new Set<Wish>();
  /** Every process that has not yet gone, taken ones too. */
  readonly #all = new Map<Spare, Promise<unknown>>();
  readonly #listeners = new Set<BootListener>();
  #intent: Wish | undefined;
  #expiry: NodeJS.Timeout | undefined;
  #pause: NodeJS.Timeout | undefined;
  #pausedAt: number | undefined;
  /** Claims that are waiting for a boot. No other boot starts meanwhile. */
  #claiming = 0;
  #quietUntil = 0;
  #closed = false;

  constructor(options: SparesOptions) {
    this.#options = options;
  }

  onBoot(listener: BootListener): { dispose(): void } {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  }

  warm(wish: Wish): void {
    this.#intent = wish;
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.cool(), this.#options.idleMs ?? IDLE_MS).unref();
    this.#replenishSoon();
  }

  /** Gives up the spare that no task has claimed. */
  cool(): void {
    this.#intent = undefined;
    this.#replenishSoon();
  }

  /** For a task that will start later. Returns the function that withdraws the wish. */
  reserve(wish: Wish): () => void {
    this.#reserved.add(wish);
    this.#replenishSoon();
    return () => {
      if (this.#reserved.delete(wish)) this.#replenishSoon();
    };
  }

  /** For tasks that are about to start: boots, at once and side by side, whatever they lack. */
  prime(keys: readonly SpareKey[]): void {
    const unclaimed = new Set(this.#idle);
    for (const key of keys) {
      const spare = [...unclaimed].find((each) => isDeepStrictEqual(each.key, key));
      if (spare) unclaimed.delete(spare);
      else this.#idle.add(this.#boot(key));
    }
  }

  /** Lends an up-to-date spare for questions, and keeps it for a run. */
  async consult<T>(
    key: SpareKey,
    signal: AbortSignal | undefined,
    ask: (booted: Booted) => Promise<T> | T,
  ): Promise<T> {
    const { spare, booted } = await this.#claim(key, undefined, signal);
    try {
      return await ask(booted);
    } finally {
      this.#idle.add(spare);
      this.#replenishSoon();
    }
  }

  /** An up-to-date process for one use. The caller closes it. */
  async take(wish: Wish, signal: AbortSignal): Promise<Booted> {
    this.#reserved.delete(wish);
    const { spare, booted } = await this.#claim(wish.key, wish, signal);
    if (!spare.wish?.binding) this.#quietUntil = performance.now() + COLD_QUIET_MS;
    this.#replenishSoon();
    return booted;
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#expiry);
    clearTimeout(this.#pause);
    for (const spare of this.#all.keys()) this.#discard(spare);
    await Promise.all(this.#all.values());
  }

  async #claim(key: SpareKey, wish?: Wish, signal?: AbortSignal): Promise<{ spare: Spare; booted: Booted }> {
    for (;;) {
      signal?.throwIfAborted();
      if (this.#closed) throw new SubagentError("cancelled", "The window is closing.");
      const fitting = [...this.#idle].filter((each) => isDeepStrictEqual(each.key, key));
      const ready = fitting.filter(({ booted }) => booted);
      const waiting = ready.find((each) => each.wish === wish) ?? ready[0] ?? fitting[0];
      const spare = waiting ?? this.#boot(key);
      this.#idle.delete(spare);

      const stop = (): void => this.#discard(spare);
      signal?.addEventListener("abort", stop);
      this.#claiming++;
      const booted = await spare.booting.finally(() => {
        this.#claiming--;
        signal?.removeEventListener("abort", stop);
        this.#replenishSoon();
      });
      // One that was booted for this very claim read its inputs after the claim was made.
      if (!waiting || booted.isFresh()) return { spare, booted };
      stop();
    }
  }

  #boot(key: SpareKey): Spare {
    const stop = new AbortController();
    const spare: Spare = { key, stop, booting: this.#options.boot(key, stop.signal) };
    const life = spare.booting.then(async (booted) => {
      spare.booted = booted;
      for (const listener of this.#listeners) listener(booted.inventory, key);
      this.#replenishSoon();
      await booted.child.exited;
      await booted.child.close();
    });
    const gone = life
      .catch(() => undefined)
      .then(() => {
        this.#all.delete(spare);
        // One that died unasked would die again. Its task will boot its own, and report the cause.
        if (this.#idle.delete(spare)) this.#abandon(key);
      });
    this.#all.set(spare, gone);
    return spare;
  }

  #abandon(key: SpareKey): void {
    for (const wish of this.#reserved) if (isDeepStrictEqual(wish.key, key)) this.#reserved.delete(wish);
    if (isDeepStrictEqual(this.#intent?.key, key)) this.#intent = undefined;
  }

  #discard(spare: Spare): void {
    this.#idle.delete(spare);
    spare.stop.abort();
    void spare.booted?.child.close();
  }

  #replenishSoon(): void {
    const now = performance.now();
    this.#pausedAt ??= now;
    if (this.#closed || now - this.#pausedAt > LONGEST_PAUSE_MS) return;
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#replenish(), Math.max(QUIET_MS, this.#quietUntil - now));
  }

  #replenish(): void {
    this.#pausedAt = undefined;
    for (const spare of this.#idle) if (spare.booted?.isFresh() === false) this.#discard(spare);
    const wishes = [...this.#reserved].slice(0, this.#options.lookahead()).concat(this.#intent ?? []);
    const unmatched = new Set(this.#idle);
    const lacking = wishes.filter((wish) => {
      const fitting = [...unmatched].filter(({ key }) => isDeepStrictEqual(key, wish.key));
      const spare = fitting.find((each) => each.wish === wish) ?? fitting[0];
      if (!spare) return true;
      unmatched.delete(spare);
      this.#bindAhead(spare, wish);
      return false;
    });
    for (const spare of unmatched) this.#discard(spare);
    const booting = [...this.#all.keys()].filter(({ booted }) => !booted).length;
    const room = this.#claiming > 0 ? 0 : Math.max(0, availableParallelism() - booting);
    for (const { key } of lacking.slice(0, room)) this.#idle.add(this.#boot(key));
  }

  #bindAhead(spare: Spare, wish: Wish): void {
    const { booted } = spare;
    if (!booted || spare.wish === wish) return;
    spare.wish = wish;
    const bind = async (): Promise<void> => {
      const binding = await wish.binding?.(booted.inventory);
      // A host tool would hide the user's tool of that name from the agent that really comes.
      const hides = binding?.hostTools.some(({ name }) => booted.inventory.tools.includes(name));
      if (binding && !hides && this.#idle.has(spare)) await booted.child.bridge.call("bind", binding);
    };
    // The run meets the same fault, and reports it.
    bind().catch(() => undefined);
  }
}
