import { setImmediate } from "node:timers/promises";

const SLICE_MS = 5;
const ITEMS_BETWEEN_LOOKS = 128;

/** Shared, so that many short loops in a row count as one long one. */
let sliceBegan = 0;

/** A loop that lets the extension host breathe, however many items there are. */
export async function forEachSliced<T>(items: readonly T[], visit: (item: T) => void): Promise<void> {
  for (let start = 0; start < items.length; start += ITEMS_BETWEEN_LOOKS) {
    if (performance.now() - sliceBegan > SLICE_MS) {
      await setImmediate();
      sliceBegan = performance.now();
    }
    items.slice(start, start + ITEMS_BETWEEN_LOOKS).forEach(visit);
  }
}
