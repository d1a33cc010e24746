import { type Stats, statSync } from "node:fs";
import { readdir, readlink, realpath, stat } from "node:fs/promises";
import path from "node:path";

const MOST_LINKS = 40;

/** For `catch`: turns "no such file" into undefined, and throws anything else. */
export function ifMissing(error: unknown): undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code !== "ENOENT" && code !== "ENOTDIR") throw error;
  return undefined;
}

export function statOf(file: string): Promise<Stats | undefined> {
  return stat(file).catch(ifMissing);
}

/** Undefined for whatever cannot be reached. */
export function statIfThere(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(ifMissing)) ?? [];
}

/** Where a write to `file` would land, whether or not anything is there yet. */
export async function realTarget(file: string, links = 0): Promise<string> {
  try {
    return await realpath(file);
  } catch {
    const parent = path.dirname(file);
    if (parent === file) return file;
    const real = path.join(await realTarget(parent, links), path.basename(file));
    const link = links < MOST_LINKS ? await readlink(real).catch(() => undefined) : undefined;
    return link === undefined ? real : realTarget(path.resolve(path.dirname(real), link), links + 1);
  }
}
