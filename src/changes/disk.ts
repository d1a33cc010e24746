import * as fs from "node:fs/promises";
import path from "node:path";
import { ifMissing, realTarget } from "../system/files.ts";
import { contains } from "../system/paths.ts";
import { type Blobs, same, type Version } from "./blobs.ts";

/** A file's times come from a clock that can be this far behind ours. */
export const CLOCK_SLACK_MS = 20;

export interface Write {
  file: string;
  /** What was there when `to` was worked out. Anything else is left alone. */
  from: Version;
  to: Version;
}

/** Whether it was written. */
export async function writeVersion(blobs: Blobs, { file, from, to }: Write): Promise<boolean> {
  if (same(from, to)) return true;
  const bytes = await blobs.read(to);
  const folder = path.dirname(file);
  if (path.relative(folder, await realTarget(folder)) !== "" || !same(await blobs.capture(file), from)) return false;
  const stats = await fs.lstat(file).catch(ifMissing);
  if (stats && !from) {
    if (!stats.isDirectory() || !(await removeEmptyTree(file))) return false;
  } else if (from && (!to || to.link || from.link)) await fs.unlink(file);
  if (!to) return true;
  await fs.mkdir(folder, { recursive: true });
  if (to.link) await fs.symlink(bytes, file);
  else {
    // Renaming over a file would part it from its other hard links.
    if (from && stats && stats.nlink > 1) await fs.writeFile(file, bytes);
    else await (await import("atomically")).writeFile(file, bytes, { mode: to.mode, fsync: false });
    await fs.chmod(file, to.mode);
  }
  return true;
}

/** The top one of the folders above `file` that were created since a time, which an undo takes away with the file. */
export async function folderMadeSince(file: string, time: number): Promise<string | undefined> {
  const folder = path.dirname(file);
  const stats = await fs.stat(folder).catch(() => undefined);
  if (!stats || stats.birthtimeMs < time - CLOCK_SLACK_MS || folder === file) return undefined;
  return (await folderMadeSince(folder, time)) ?? folder;
}

export async function removeEmptyFolders(file: string, top: string): Promise<void> {
  const folder = path.dirname(file);
  if (contains(top, folder) && (await removeEmptyFolder(folder))) await removeEmptyFolders(folder, top);
}

/** Removes a folder that holds nothing but folders. */
async function removeEmptyTree(folder: string): Promise<boolean> {
  const entries = await fs.readdir(folder, { withFileTypes: true }).catch(() => undefined);
  if (!entries?.every((entry) => entry.isDirectory())) return false;
  for (const { name } of entries) if (!(await removeEmptyTree(path.join(folder, name)))) return false;
  return removeEmptyFolder(folder);
}

function removeEmptyFolder(folder: string): Promise<boolean> {
  return fs.rmdir(folder).then(
    () => true,
    () => false,
  );
}
