import { setImmediate } from "node:timers/promises";

const SLICE_MS = 6;
const ITEMS_BETWEEN_LOOKS = 256;

/** A loop that lets the extension host breathe, however many items there are. */
export async function forEachSliced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let count = 0;
  let since = performance.now();
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_BETWEEN_LOOKS !== 0 || performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
  if (count >= ITEMS_BETWEEN_LOOKS) await setImmediate();
}
