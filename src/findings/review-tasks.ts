import type { Material, Patch } from "./review-diff.ts";

/** Of diff for one reviewer: about 30,000 tokens, which leaves most of a model's context for reading around it. */
export const MAX_REVIEW_CHARS = 120_000;
const SKIPPED_NAMED = 40;

/** Shares patches out in order, whole files where they fit. Every line is in exactly one share. */
export function share(patches: readonly Patch[]): Patch[][] {
  const shares: Patch[][] = [];
  let room = 0;
  for (const patch of patches.flatMap(cutUp)) {
    if (patch.text.length > room) {
      shares.push([]);
      room = MAX_REVIEW_CHARS;
    }
    shares.at(-1)?.push(patch);
    room -= patch.text.length;
  }
  return shares;
}

/** A file too large for one reviewer is cut between lines. Each piece repeats the header and says where it begins. */
function cutUp({ path, text }: Patch): Patch[] {
  if (text.length <= MAX_REVIEW_CHARS) return [{ path, text }];
  const hunk = text.search(/^@@ /m);
  const header = text.slice(0, Math.max(0, hunk));
  const pieces = [header];
  let line = 1;
  for (const [row] of text.slice(header.length).matchAll(/[^\n]{1,50000}\n?|\n/g)) {
    const start = /^@@ -\S+ \+(\d+)/.exec(row)?.[1];
    if ((pieces.at(-1)?.length ?? 0) + row.length > MAX_REVIEW_CHARS)
      pieces.push(hunk === -1 || start ? header : `${header}@@ continued from line ${line} @@\n`);
    pieces[pieces.length - 1] += row;
    if (start) line = Number(start);
    else if (row.endsWith("\n") && !/^[-\\]/.test(row)) line++;
  }
  return pieces.map((piece) => ({ path, text: piece }));
}

/** A file, or part of one, with its line numbers. */
export function listingOf(path: string, lines: readonly string[], first: number): Patch {
  const numbered = lines.map((line, index) => `${first + index}: ${line}\n`).join("");
  return { path, text: `Contents of ${path}:${first}-${first + lines.length - 1}\n${numbered}` };
}

/** A task for each share. `subject` completes "Review ...". */
export function reviewTasks(
  subject: string,
  shares: readonly Patch[][],
  skipped: Material["skipped"],
  focus: string | undefined,
): string[] {
  const names = skipped.slice(0, SKIPPED_NAMED).map(({ path, reason }) => `${path} (${reason})`);
  const more = skipped.length > SKIPPED_NAMED ? `, and ${skipped.length - SKIPPED_NAMED} more` : "";
  return shares.map((patches, index) => {
    const body = patches.map(({ text }) => text).join("");
    const fence = "`".repeat(1 + (body.match(/`{3,}/g)?.reduce((most, run) => Math.max(most, run.length), 0) ?? 2));
    const whole =
      shares.length === 1
        ? "All of it is below"
        : `Part ${index + 1} of ${shares.length} is below, and other reviewers have the rest`;
    return [
      `Review ${subject}. ${whole}, so do not look for it with git. Read the code around it where you need to.`,
      focus && `The user adds: ${focus}`,
      names.length > 0 && `Skipped, and not to be reviewed: ${names.join(", ")}${more}.`,
      `${fence}${body.startsWith("diff ") ? "diff" : ""}\n${body}${body.endsWith("\n") ? "" : "\n"}${fence}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  });
}
