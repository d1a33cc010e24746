import type { Stats } from "node:fs";

/** Tells, for the price of a `stat`, that a file is as it was when it was read. */
export interface Stamp {
  version: string;
  /** The file's clock had moved on by the time of reading, so that any later edit must show in its times. */
  settled: boolean;
}

/** Call it before reading the file. */
export function stampOf(stats: Stats): Stamp {
  // File systems that keep whole seconds tick as slowly as once in two.
  const tickMs = stats.ctimeMs % 1000 === 0 || stats.mtimeMs % 1000 === 0 ? 2500 : 50;
  return { version: versionOf(stats), settled: Date.now() - Math.max(stats.ctimeMs, stats.mtimeMs) > tickMs };
}

export function isUnchanged({ version, settled }: Stamp, now: Stats): boolean {
  return settled && version === versionOf(now);
}

/** Differs once the file has been written or replaced. Empty where there is no file. */
export function versionOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : "";
}
