import { type Blobs, isKept, same, sameContent, type Version } from "./blobs.ts";
import { type Hunk, hunksBetween, joinLines, type Lines, MAX_TEXT_BYTES, splitLines } from "./lines.ts";

/** What stands where the two sides overlap: their lines, or both sides between conflict markers. */
export type Overlap = "theirs" | "markers";

export interface Merged {
  version: Version;
  /** `lines`: some overlap. `whole`: the sides cannot be combined at all, and `version` is theirs. */
  conflict?: "lines" | "whole";
}

/** Makes the change from `base` to `theirs` in `ours`. */
export async function mergeVersions(
  blobs: Blobs,
  { base, ours, theirs }: Record<"base" | "ours" | "theirs", Version>,
  overlap: Overlap,
): Promise<Merged> {
  const whole: Merged = { version: theirs, conflict: "whole" };
  if (same(base, theirs) || same(ours, theirs)) return { version: ours };
  if (!isKept(ours) || !isKept(theirs)) return whole;
  if (!ours || !theirs) return sameContent(base, ours) ? { version: theirs } : whole;
  const mode = pick(base?.mode, ours.mode, theirs.mode) ?? ours.mode;
  if (sameContent(base, ours)) return { version: ours.link === theirs.link ? { ...theirs, mode } : theirs };
  if (sameContent(base, theirs) || sameContent(ours, theirs)) return { version: ours.link ? ours : { ...ours, mode } };
  const [was, mine, yours] = await Promise.all([base, ours, theirs].map((version) => linesOf(blobs, version)));
  if (!was || !mine || !yours || [base, ours, theirs].some((version) => version?.link)) return whole;
  const { merged, overlaps } = await mergeLines(was, mine, yours, overlap);
  return { version: await blobs.put(joinLines(merged), mode), ...(overlaps && { conflict: "lines" }) };
}

/** Undefined for a binary file, or one without a copy. No file is an empty one. */
export async function linesOf(blobs: Blobs, version: Version): Promise<Lines | undefined> {
  if (!isKept(version) || (await blobs.size(version)) > MAX_TEXT_BYTES) return undefined;
  return splitLines(await blobs.read(version));
}

/** Unlike git's merge, changes to neighbouring lines do not conflict. */
export async function mergeLines(
  base: Lines,
  ours: Lines,
  theirs: Lines,
  overlap: Overlap,
): Promise<{ merged: Lines; overlaps: boolean }> {
  // Where one side has mixed endings, the ending is part of each line.
  const mixed = [base, ours, theirs].some(({ crlf, lines }) => crlf === false && lines.some((l) => l.endsWith("\r")));
  const [was = [], mine = [], yours = []] = [base, ours, theirs].map(({ crlf, lines, open }) =>
    mixed && crlf ? lines.map((line, at) => (open && at === lines.length - 1 ? line : `${line}\r`)) : lines,
  );
  const [our, their] = await Promise.all([hunksBetween(was, mine), hunksBetween(was, yours)]);
  const parts: string[][] = [];
  let overlaps = false;
  let at = 0;
  for (const { start, end, hunks } of regionsOf(our, their)) {
    const [a = [], b = []] = hunks.map((side) => applyHunks(was, start, end, side));
    parts.push(was.slice(at, start));
    at = end;
    if (hunks[0].length === 0) parts.push(b);
    else if (hunks[1].length === 0 || (a.length === b.length && a.every((line, n) => line === b[n]))) parts.push(a);
    else {
      overlaps = true;
      parts.push(overlap === "theirs" ? b : ["<<<<<<< Yours", ...a, "=======", ...b, ">>>>>>> Agent's"]);
    }
  }
  const merged = {
    lines: [...parts, was.slice(at)].flat(),
    mark: pick(base.mark, ours.mark, theirs.mark),
    crlf: !mixed && (pick(base.crlf, ours.crlf, theirs.crlf) ?? ours.crlf ?? theirs.crlf),
    open: pick(base.open, ours.open, theirs.open),
  };
  return { merged, overlaps };
}

function pick<T>(base: T, ours: T, theirs: T): T {
  return ours === base ? theirs : ours;
}

interface Region {
  start: number;
  end: number;
  hunks: [ours: Hunk[], theirs: Hunk[]];
}

/** Groups hunks that share a line, or that insert at the same place, where no order is the right one. */
function regionsOf(ours: Hunk[], theirs: Hunk[]): Region[] {
  const all = [
    ...ours.map((hunk) => ({ hunk, side: 0 as const })),
    ...theirs.map((hunk) => ({ hunk, side: 1 as const })),
  ];
  const regions: Region[] = [];
  for (const { hunk, side } of all.toSorted((a, b) => a.hunk.start - b.hunk.start || a.hunk.end - b.hunk.end)) {
    let region = regions.at(-1);
    if (!region || (hunk.start >= region.end && hunk.end !== region.start)) {
      regions.push((region = { start: hunk.start, end: hunk.end, hunks: [[], []] }));
    }
    region.end = Math.max(region.end, hunk.end);
    region.hunks[side].push(hunk);
  }
  return regions;
}

function applyHunks(lines: readonly string[], start: number, end: number, hunks: readonly Hunk[]): string[] {
  const parts = hunks.flatMap((hunk, at) => [lines.slice(hunks[at - 1]?.end ?? start, hunk.start), hunk.lines]);
  return [...parts, lines.slice(hunks.at(-1)?.end ?? start, end)].flat();
}
