import type { Stats } from "node:fs";

/** Tells, for the price of a `stat`, that a file is as it was when it was read. */
export interface Stamp {
  stats: Stats;
  /** The file's clock had moved on by the time of reading, so that any later edit must show in its times. */
  settled: boolean;
}

/** Call it before reading the file. */
export function stampOf(stats: Stats): Stamp {
  // File systems that keep whole seconds tick as slowly as once in two.
  const tickMs = stats.ctimeMs % 1000 === 0 || stats.mtimeMs % 1000 === 0 ? 2500 : 50;
  return { stats, settled: Date.now() - Math.max(stats.ctimeMs, stats.mtimeMs) > tickMs };
}

export function isUnchanged({ stats: was, settled }: Stamp, now: Stats): boolean {
  return (
    settled &&
    was.ctimeMs === now.ctimeMs &&
    was.mtimeMs === now.mtimeMs &&
    was.size === now.size &&
    was.ino === now.ino
  );
}
