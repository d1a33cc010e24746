import { setImmediate } from "node:timers/promises";

const SLICE_MS = 6;

/** Long work that yields wherever it may be interrupted. */
export type Work<T> = Generator<undefined, T, undefined>;

/** Does the work in slices, so that the event loop is never held for long. */
export async function paced<T>(work: Work<T>): Promise<T> {
  let until = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() < until) continue;
    await setImmediate();
    until = performance.now() + SLICE_MS;
  }
}
