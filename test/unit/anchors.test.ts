import fc from "fast-check";
import { expect, test } from "vitest";
import { decodeFingerprint, encodeFingerprint, fingerprint, LineMap } from "../../src/findings/anchors.ts";

const RUNS = { seed: 7, numRuns: 1500 };

const mapOf = (before: string[], after: string[]) => new LineMap(fingerprint(before), fingerprint(after));
const follow = (before: string, after: string, line: number, endLine?: number) =>
  mapOf(before.split("|"), after.split("|")).follow({ line, endLine });

/** A line keeps its object through every edit that leaves its code alone, so the test knows where it really went. */
type Line = { text: string };
type Program = Line[][];

/** Bodies draw on the same few lines, so most lines have look-alikes elsewhere in the file. */
const COMMON = [
  "if (!cart) return null;",
  "total += item.price * item.count;",
  "await pool.close();",
  "i++;",
  "break;",
];
const body = fc.shuffledSubarray([...COMMON, "", "own", "own too"]);
const edit = fc.record({
  kind: fc.constantFrom("add", "remove", "move", "rename", "insert", "delete", "change", "indent", "blank"),
  where: fc.nat(),
  within: fc.nat(),
  body,
});
type Edit = typeof edit extends fc.Arbitrary<infer T> ? T : never;

function author() {
  let serial = 0;
  const fresh = () => ({ text: `const v${serial++} = 1;` });
  const header = () => ({ text: `function step${serial++}(cart) {` });
  const write = (lines: string[]) => [
    header(),
    ...lines.map((text) => (text.startsWith("own") ? fresh() : { text })),
    { text: "}" },
  ];
  function apply(program: Program, { kind, where, within, body: lines }: Edit) {
    const index = where % Math.max(1, program.length);
    const fn = program[index];
    if (kind === "add") program.splice(where % (program.length + 1), 0, write(lines));
    if (kind === "add" || !fn) return;
    const at = 1 + (within % (fn.length - 1));
    const isInside = at < fn.length - 1;
    if (kind === "remove") program.splice(index, 1);
    if (kind === "move") program.splice(within % program.length, 0, ...program.splice(index, 1));
    if (kind === "rename") fn[0] = header();
    if (kind === "insert") fn.splice(at, 0, fresh());
    if (kind === "blank") fn.splice(at, 0, { text: "" });
    if (kind === "delete" && isInside) fn.splice(at, 1);
    if (kind === "change" && isInside) fn[at] = fresh();
    if (kind === "indent") for (const line of fn) line.text = `\t${line.text}`;
  }
  return { write, apply };
}

/** For each line of code before the edits: where it really is after them, and where its anchor went. */
function outcomes(bodies: string[][], edits: Edit[]) {
  const { write, apply } = author();
  const program = bodies.map(write);
  const before = program.flat();
  const texts = before.map(({ text }) => text);
  for (const each of edits) apply(program, each);
  const after = program.flat();
  const map = mapOf(
    texts,
    after.map(({ text }) => text),
  );
  return before.flatMap((line, index) =>
    texts[index] === ""
      ? []
      : [
          {
            text: texts[index],
            truth: after.indexOf(line) + 1 || undefined,
            found: map.follow({ line: index + 1 })?.line,
          },
        ],
  );
}

const programs = fc.array(body, { minLength: 1, maxLength: 8 });

test("after any edit, an anchor is on its own line or outdated, never on a look-alike", () => {
  fc.assert(
    fc.property(programs, edit, (bodies, one) => {
      for (const { truth, found } of outcomes(bodies, [one])) if (found !== undefined) expect(found).toBe(truth);
    }),
    RUNS,
  );
});

test("the same holds for many edits seen at once", () => {
  // Code that is deleted, and written again elsewhere, cannot be told from code that is moved or renamed.
  const distinct = (edits: Edit[]) => {
    const has = (...kinds: string[]) => edits.some(({ kind }) => kinds.includes(kind));
    return !(has("remove", "delete", "change") && has("add")) && !(has("remove", "add", "move") && has("rename"));
  };
  fc.assert(
    fc.property(programs, fc.array(edit, { maxLength: 6 }).filter(distinct), (bodies, edits) => {
      for (const { truth, found } of outcomes(bodies, edits)) if (found !== undefined) expect(found).toBe(truth);
    }),
    RUNS,
  );
});

test("code that survives an edit is followed", () => {
  // Of two functions that end alike, the text does not say which one's end was removed.
  const telling = edit.filter(({ kind }) => kind !== "remove");
  fc.assert(
    fc.property(programs, telling, (bodies, one) => {
      for (const { text, truth, found } of outcomes(bodies, [one])) if (text !== "}") expect(found).toBe(truth);
    }),
    RUNS,
  );
});

test("between any two files, an anchor lands only on the same text", () => {
  const file = fc.array(fc.constantFrom("a", "b", "c", "}", "", "a line that is long enough to stand alone"), {
    maxLength: 12,
  });
  fc.assert(
    fc.property(file, file, (before, after) => {
      const map = mapOf(before, after);
      for (const [index, text] of before.entries()) {
        const found = text === "" ? undefined : map.follow({ line: index + 1 });
        if (found) expect(after[found.line - 1]).toBe(text);
        expect(map.vicinity(index + 1)).toBeLessThanOrEqual(Math.max(1, after.length));
      }
    }),
    RUNS,
  );
});

test("a range grows and shrinks with its code, and goes once most of that has", () => {
  expect(follow("a|b|c|d|e", "x|a|b|c|d|e", 2, 4)).toEqual({ line: 3, endLine: 5 });
  expect(follow("a|b|c|d|e", "a|b|x|y|c|d|e", 2, 4)).toEqual({ line: 2, endLine: 6 });
  expect(follow("a|b|c|d|e", "a|c|d|e", 2, 4)).toEqual({ line: 2, endLine: 3 });
  expect(follow("a|b|c|d|e", "a|d|e", 2, 4)).toBeUndefined();
});

test("a line that moves out of a range does not stretch it", () => {
  const [stays, moves] = ["const total = sum(items);", "await pool.close(force);"];
  expect(follow(`a|${stays}|${moves}|b|c|d`, `a|${stays}|b|c|${moves}|d`, 2, 3)).toEqual({ line: 2 });
});

test("a blank line, and one past the end, keep their distance from the code", () => {
  expect(follow("a||b", "x|a||b", 2)).toEqual({ line: 3 });
  expect(follow("a|b", "x|a|b", 9)).toEqual({ line: 10 });
});

test("a deleted line's vicinity is where it used to be", () => {
  expect(mapOf(["a", "b", "c", "d"], ["x", "y", "a", "b", "d"]).vicinity(3)).toBe(5);
});

test("a fingerprint survives storage", () => {
  const print = fingerprint(["a", "", "库存"]);
  expect(decodeFingerprint(encodeFingerprint(print))).toEqual(print);
});
