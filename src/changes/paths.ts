import { readlink, realpath } from "node:fs/promises";
import path from "node:path";
import { contains } from "../pi/paths.ts";

const MOST_LINKS = 40;

/** As git and the API spell it. */
export function relativeName(folder: string, file: string): string {
  return path.relative(folder, file).replaceAll(path.sep, "/");
}

/** The place of `file` under `to`, if it is under `from`. */
export function moved(file: string, from: string, to: string): string {
  return contains(from, file) ? path.join(to, path.relative(from, file)) : file;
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

/** For `catch`: turns "no such file" into undefined, and throws anything else. */
export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
  return undefined;
}
