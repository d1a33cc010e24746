import type { RunEvent } from "../protocol/run-events.ts";
import { reduce } from "./reducer.ts";
import { isLive } from "./select.ts";
import type { DispatchState, RunState } from "./state.ts";

/** Older finished dispatches are dropped from memory, and come back from disk when asked for. */
const FINISHED_KEPT = 8;
const FINISHED_CHARS = 16 * 1024 * 1024;

export type RunListener = (event: RunEvent, dispatch: DispatchState) => void;

/** The state of this window's dispatches. Every surface, and the ledger, reads runs from here. */
export class RunStore {
  readonly #dispatches = new Map<string, DispatchState>();
  readonly #listeners = new Set<RunListener>();
  readonly #forgetting = new Set<(id: string) => void>();
  readonly #holds = new Set<{ id: string }>();

  get(id: string): DispatchState | undefined {
    return this.#dispatches.get(id);
  }

  live(): DispatchState[] {
    return [...this.#dispatches.values()].filter(isLive);
  }

  /** All that are in memory, newest first. */
  recent(): DispatchState[] {
    return [...this.#dispatches.values()].toSorted((a, b) => b.at - a.at);
  }

  /** Listeners run at once, with the new state. An event for a dispatch that is not in memory is dropped. */
  emit(dispatchId: string, event: RunEvent): void {
    const state = reduce(this.#dispatches.get(dispatchId), event);
    if (!state) return;
    if (event.type === "dispatched") this.#evict();
    this.#dispatches.set(dispatchId, state);
    for (const listener of this.#listeners) listener(event, state);
  }

  /** Puts a stored dispatch in memory without telling listeners, which have seen its events before. */
  restore(state: DispatchState): void {
    this.#evict();
    this.#dispatches.set(state.id, state);
  }

  /** For a dispatch that the user has deleted. */
  forget(id: string): void {
    this.#dispatches.delete(id);
    for (const listener of this.#forgetting) listener(id);
  }

  onForget(listener: (id: string) => void): { dispose(): void } {
    this.#forgetting.add(listener);
    return { dispose: () => this.#forgetting.delete(listener) };
  }

  subscribe(listener: RunListener): { dispose(): void } {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  }

  /** Resolves once the chosen runs of a dispatch have all ended, or the signal aborts. */
  untilEnded(id: string, choose: (dispatch: DispatchState) => RunState[], signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        const dispatch = this.get(id);
        if (dispatch && !signal?.aborted && choose(dispatch).some(({ phase }) => phase !== "ended")) return;
        subscription.dispose();
        signal?.removeEventListener("abort", check);
        resolve();
      };
      const subscription = this.subscribe(({ type }) => type === "ended" && check());
      signal?.addEventListener("abort", check);
      check();
    });
  }

  /** Keeps a dispatch in memory until disposed. */
  hold(id: string): { dispose(): void } {
    const hold = { id };
    this.#holds.add(hold);
    return { dispose: () => this.#holds.delete(hold) };
  }

  #evict(): void {
    const held = new Set([...this.#holds].map(({ id }) => id));
    const finished = [...this.#dispatches.values()].filter((state) => !held.has(state.id) && !isLive(state));
    let chars = 0;
    for (const [newer, state] of finished.toReversed().entries()) {
      chars += charsOf(state);
      if (newer >= FINISHED_KEPT || (newer > 0 && chars > FINISHED_CHARS)) this.#dispatches.delete(state.id);
    }
  }
}

function charsOf({ runs }: DispatchState): number {
  const items = runs.flatMap((run) => run.items);
  return items.reduce((sum, item) => sum + (item.kind === "tool" ? item.output : item.text).length, 0);
}
