const AT_ONCE = 32;

export function batchesOf<T>(items: readonly T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** Maps a few items at a time, so that many files exhaust neither descriptors nor the event loop. */
export async function mapFiles<T, R>(items: Iterable<T>, work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (const batch of batchesOf([...items], AT_ONCE)) results.push(...(await Promise.all(batch.map(work))));
  return results;
}
