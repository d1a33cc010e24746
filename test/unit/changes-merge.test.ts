import fc from "fast-check";
import { expect, test } from "vitest";
import { joinLines, splitLines } from "../../src/changes/lines.ts";
import { mergeLines } from "../../src/changes/merge.ts";
import { createChanges } from "../support/changes.ts";
import { tempDir, writeFiles } from "../support/files.ts";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
const latin1 = (text: string) => Buffer.from(text, "latin1");

test("splitting into lines and joining them gives back the same bytes", () => {
  const pieces = fc.array(
    fc.constantFrom("\n", "\r\n", "\r", "a", "\xe9", "\xff\xfe", "\xfe\xff", "\xef\xbb\xbf", "\0"),
  );
  const property = fc.property(pieces, (parts) => {
    const bytes = latin1(parts.join(""));
    const lines = splitLines(bytes);
    fc.pre(lines !== undefined);
    expect(joinLines(lines)).toEqual(bytes);
  });
  fc.assert(property, { seed: 8, numRuns: 2000 });
});

test.each<[string, ...(string | Buffer)[]]>([
  ["neighbouring lines", "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"],
  ["the same change on both sides", "a\nb\n", "A\nb\nc\n", "A\nb\n", "A\nb\nc\n"],
  ["a line added after one that loses its break", "a\nB\n", "a\nB\nc\n", "a\nb", "a\nb\nc"],
  ["a change of line endings", "a\nb\n", "a\r\nb\r\n", "a\nB\n", "a\r\nB\r\n"],
  ["mixed endings", "a\r\nb\r\nc\r\n", "a\r\nb\r\nc\r\nd\n", "A\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\nd\n"],
  ["a new byte order mark", "a\nb\n", "\uFEFFa\nb\n", "A\nb\n", "\uFEFFA\nb\n"],
  ["UTF-16", utf16("é\nb\n"), utf16("é\nb\n€\n"), utf16("É\nb\n"), utf16("É\nb\n€\n")],
  ["Latin-1", latin1("é\nb\n"), latin1("é\nü\n"), latin1("É\nb\n"), latin1("É\nü\n")],
  ["the same line", "a\n", "b\n", "c\n", "<<<<<<< Yours\nb\n=======\nc\n>>>>>>> Agent's\n"],
  ["two insertions at one place", "a\n", "a\nb\n", "a\nc\n", "a\n<<<<<<< Yours\nb\n=======\nc\n>>>>>>> Agent's\n"],
  ["an insertion into deleted lines", "a\nb\n", "a\nx\nb\n", "", "<<<<<<< Yours\na\nx\nb\n=======\n>>>>>>> Agent's\n"],
])("merges %s", async (_name, base, ours, theirs, expected) => {
  const split = (content: string | Buffer) => splitLines(Buffer.from(content))!;
  const { merged, overlaps } = await mergeLines(split(base), split(ours), split(theirs), "markers");
  expect(joinLines(merged).toString("latin1")).toBe(Buffer.from(expected).toString("latin1"));
  expect(overlaps).toBe(expected.includes("<<<"));
});

test("undo keeps every edit of the user's, whenever it was made, and redo restores the rest", async () => {
  const edit = fc.record({
    by: fc.constantFrom("user", "agent"),
    at: fc.nat(30),
    remove: fc.nat(2),
    insert: fc.nat(2),
  });
  const seen = { clean: 0, conflict: 0 };
  const property = fc.asyncProperty(
    fc.array(edit, { minLength: 2, maxLength: 6 }),
    fc.constantFrom("\n", "\r\n"),
    async (edits, eol) => {
      const start = Array.from({ length: 20 }, (_, at) => `start ${at}`);
      const lines = [...start];
      const text = () => lines.map((line) => line + eol).join("");
      const dir = tempDir({ f: text() });
      const read = () => readFileSync(join(dir, "f"), "utf8");
      const { start: startRun, undo, redo } = createChanges(dir);
      const run = await startRun();
      const removedByUser: string[] = [];
      for (const [turn, { by, at, remove, insert }] of edits.entries()) {
        const added = Array.from({ length: insert }, (_, n) => `${by} ${turn}.${n}`);
        const removed = lines.splice(at % (lines.length + 1), remove, ...added);
        if (by === "agent") await run.write("f", text());
        else {
          removedByUser.push(...removed);
          writeFiles(dir, { f: text() });
        }
      }
      await run.end();

      const { conflicts, failures } = await undo(run.dispatchId);
      expect(failures).toEqual([]);
      seen[conflicts.length > 0 ? "conflict" : "clean"]++;
      if (conflicts.length > 0) {
        expect(read()).toBe(text());
        return;
      }
      const byUser = edits.flatMap(({ by, insert }, turn) =>
        Array.from({ length: by === "user" ? insert : 0 }, (_, n) => `user ${turn}.${n}`),
      );
      const left = read().split(eol).slice(0, -1);
      expect(left.toSorted()).toEqual([...start, ...byUser].filter((line) => !removedByUser.includes(line)).toSorted());
      expect(left.filter((line) => lines.includes(line))).toEqual(lines.filter((line) => left.includes(line)));
      // Where the user had taken the change out already, a redo rightly puts it back.
      if (read() !== text()) await redo(run.dispatchId);
      expect(read()).toBe(text());
    },
  );
  await fc.assert(property, { seed: 8, numRuns: 100 });
  expect(seen.clean).toBeGreaterThan(70);
  expect(seen.conflict).toBeGreaterThan(0);
}, 60_000);
