import type { Journal } from "./journal.ts";
import { hunksBetween, type Hunk } from "./lines.ts";
import { linesOf } from "./merge.ts";
import { type FileChange, hasCopies, kindOf, stepsIn, summarise } from "./summary.ts";
import type { Naming } from "./view.ts";

const MAX_PATCH_CHARS = 100_000;
const MOST_NAMED = 200;
const CONTEXT = 3;

/** What a dispatch has changed so far, as a unified diff for a model. Files that do not fit are named instead. */
export async function patchOf(journal: Journal, name: Naming): Promise<string> {
  const steps = stepsIn(journal, {}).filter((step) => !journal.isUndone(step));
  const parts: string[] = [];
  const left: string[] = [];
  let room = MAX_PATCH_CHARS;
  for (const change of await summarise(journal, steps)) {
    const shown = name(change.home);
    const patch = room > 0 && left.length <= MOST_NAMED ? await filePatch(journal, change, shown) : undefined;
    if (patch !== undefined && patch.length <= room) {
      parts.push(patch);
      room -= patch.length;
    } else left.push(`${shown} (${kindOf(change)})`);
  }
  if (left.length > 0) {
    const more = left.length > MOST_NAMED ? [`and ${left.length - MOST_NAMED} more`] : [];
    const heading = `[The diff is cut at ${MAX_PATCH_CHARS} characters. These files changed too; read them:]`;
    parts.push([heading, ...left.slice(0, MOST_NAMED), ...more].join("\n"));
  }
  if (parts.length === 0) parts.push("No changes to files were recorded.");
  const notes = new Set([...journal.notes.values()].flatMap((texts) => [...texts]));
  return [...parts, ...[...notes].map((note) => `[${note}]`)].join("\n");
}

async function filePatch(journal: Journal, change: FileChange, shown: string): Promise<string> {
  const { before, after } = change;
  const head = [`--- ${before ? `a/${shown}` : "/dev/null"}`, `+++ ${after ? `b/${shown}` : "/dev/null"}`];
  if (before && after && before.mode !== after.mode && hasCopies(change)) {
    head.unshift(`old mode ${before.mode.toString(8)}`, `new mode ${after.mode.toString(8)}`);
  }
  const [old, now] = await Promise.all([linesOf(journal.blobs, before), linesOf(journal.blobs, after)]);
  if (!old || !now) return [...head, "(A binary or very large file.)"].join("\n");
  const body = unified(old.lines, await hunksBetween(old.lines, now.lines));
  if (body === "" && before && after && before.id !== after.id) head.push("(Only line endings or encoding differ.)");
  return [...head, ...(body ? [Buffer.from(body, "latin1").toString()] : [])].join("\n");
}

function unified(old: readonly string[], hunks: readonly Hunk[]): string {
  let groups = 0;
  const near = Map.groupBy(hunks, ({ start }, at) =>
    start - (hunks[at - 1]?.end ?? -Infinity) > 2 * CONTEXT ? ++groups : groups,
  );
  const marked = (sign: string, lines: readonly string[]): string[] => lines.map((line) => sign + line);
  const range = (start: number, count: number): string => `${count === 0 ? start : start + 1},${count}`;
  let shift = 0;
  const blocks = [...near.values()].map((group) => {
    const start = Math.max(0, (group[0]?.start ?? 0) - CONTEXT);
    const last = group.at(-1)?.end ?? 0;
    const end = Math.min(old.length, last + CONTEXT);
    const growth = group.reduce((sum, hunk) => sum + hunk.lines.length - (hunk.end - hunk.start), 0);
    const header = `@@ -${range(start, end - start)} +${range(start + shift, end - start + growth)} @@`;
    shift += growth;
    const lines = group.flatMap((hunk, at) => [
      ...marked(" ", old.slice(group[at - 1]?.end ?? start, hunk.start)),
      ...marked("-", old.slice(hunk.start, hunk.end)),
      ...marked("+", hunk.lines),
    ]);
    return [header, ...lines, ...marked(" ", old.slice(last, end))].join("\n");
  });
  return blocks.join("\n");
}
