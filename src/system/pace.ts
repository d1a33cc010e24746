import { setImmediate } from "node:timers/promises";

const SLICE_MS = 6;
const ITEMS_BETWEEN_LOOKS = 128;

/** Long work that yields wherever it may be interrupted. */
export type Work<T> = Generator<undefined, T, undefined>;

/** The time for which work may hold the event loop. */
class Slice {
  #end = performance.now() + SLICE_MS;

  get isOver(): boolean {
    return performance.now() > this.#end;
  }

  async next(): Promise<void> {
    await setImmediate();
    this.#end = performance.now() + SLICE_MS;
  }
}

/** Does the work in slices, so that the event loop is never held for long. */
export async function paced<T>(work: Work<T>): Promise<T> {
  const slice = new Slice();
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (slice.isOver) await slice.next();
  }
}

/** Shared, so that many short loops in a row count as one long one. */
const loopSlice = new Slice();

export async function forEachSliced<T>(items: readonly T[], visit: (item: T) => void): Promise<void> {
  for (let start = 0; start < items.length; start += ITEMS_BETWEEN_LOOKS) {
    if (loopSlice.isOver) await loopSlice.next();
    items.slice(start, start + ITEMS_BETWEEN_LOOKS).forEach(visit);
  }
}
