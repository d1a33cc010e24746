import { stat } from "node:fs/promises";
import { basename, dirname, extname } from "node:path";
import * as z from "zod";
import { decodeFingerprint, encodeFingerprint, type Fingerprint, fingerprint, resemblance } from "./anchors.ts";
import { type FileSource, readSource } from "./source.ts";

/** A file as it was when lines were counted in it. `at` is epoch milliseconds. */
export const snapshotSchema = z.object({ lines: z.string(), inode: z.number(), at: z.number() });
export type Snapshot = z.infer<typeof snapshotSchema>;

const MAX_SUSPECTS = 2000;
const MAX_COMPARED = 50;
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;

const taken = new WeakMap<FileSource, Snapshot>();

export function snapshotOf(file: FileSource): Snapshot {
  const snapshot = taken.get(file) ?? {
    lines: encodeFingerprint(fingerprint(file.source.lines)),
    inode: file.inode,
    at: file.at,
  };
  taken.set(file, snapshot);
  return snapshot;
}

export function printOf({ lines }: Snapshot): Fingerprint {
  return decodeFingerprint(lines);
}

/**
 * Where a missing file has gone: the one candidate that has most of its lines, and is the same file on disk or was made
 * since. A look-alike that was there all along is other code.
 */
export async function findMoved(
  file: string,
  snapshot: Snapshot,
  candidates: Iterable<string>,
): Promise<string | undefined> {
  const [name, folder, extension] = [basename(file), dirname(file), extname(file)];
  const [near, far]: [string[], string[]] = [[], []];
  for (const each of candidates) {
    if (each.endsWith(name) || (each.startsWith(folder) && dirname(each) === folder)) near.push(each);
    else if (each.endsWith(extension) || far.length < MAX_COMPARED) far.push(each);
  }
  const suspects = [...new Set([...near.slice(0, MAX_SUSPECTS), ...far.slice(-MAX_SUSPECTS)])];
  const same: string[] = [];
  const newer: string[] = [];
  for (let at = 0; at < suspects.length; at += 64) {
    const batch = suspects.slice(at, at + 64).map(async (each) => {
      const stats = await stat(each).catch(() => undefined);
      if (stats?.ino === snapshot.inode) same.push(each);
      else if (stats && stats.birthtimeMs > snapshot.at - CLOCK_SLACK_MS) newer.push(each);
    });
    await Promise.all(batch);
  }

  const before = printOf(snapshot);
  const scored: { file: string; score: number }[] = [];
  for (const each of [...same, ...newer].slice(0, MAX_COMPARED)) {
    const found = await readSource(each);
    const score = typeof found === "object" ? resemblance(before, printOf(snapshotOf(found))) : 0;
    if (score > 0.5) scored.push({ file: each, score: score + Number(same.includes(each)) });
  }
  const [best, second] = scored.toSorted((a, b) => b.score - a.score);
  return best && best.score !== second?.score ? best.file : undefined;
}
