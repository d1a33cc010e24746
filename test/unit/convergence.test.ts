import { cpSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Book } from "../../src/findings/book.ts";
import { noteFor, upheldIn } from "../../src/findings/briefs.ts";
import { converge } from "../../src/findings/converge.ts";
import { moveTo, stamp } from "../../src/findings/finding.ts";
import { RunRecord } from "../../src/findings/run-record.ts";
import { findMoved, snapshotOf } from "../../src/findings/snapshot.ts";
import { type FileSource, readSourceNow, Source } from "../../src/findings/source.ts";
import { paced } from "../../src/system/pace.ts";
import { tempDir, writeFiles } from "../support/files.ts";
import { readIn } from "../support/reports.ts";

const CODE = Array.from({ length: 30 }, (_, n) => (n === 9 ? "const total = price * count;" : `step(${n + 1});`)).join(
  "\n",
);

function workspace() {
  const root = tempDir({ "cart.ts": CODE });
  const storage = tempDir();
  const deleted = new Set<string>();
  const open = () => new Book(storage, (id) => !deleted.has(id));
  const book = open();
  let runs = 0;
  /** Each line is `line message`. Returns what the review's card would list. */
  async function review(...lines: string[]) {
    const runId = `run${++runs}`;
    const text = `## Warnings\n${lines.map((line) => line.replace(/^(\S+ )?(\d+) /, "- $1`cart.ts:$2` - ")).join("\n")}`;
    const { findings, sources } = (await readIn(root, text)).reading;
    const run = { dispatchId: runId, runId, agent: "reviewer", covers: () => true, upheld: upheldIn(text) };
    book.add(await paced(converge(book.all(), findings, sources, run)));
    return book
      .all()
      .flatMap(({ reports, line }) =>
        reports.filter((each) => each.runId === runId).map(({ news }) => `${news} ${line}`),
      );
  }
  return { root, storage, deleted, book, open, review };
}

describe("reviews converge", () => {
  test.each([
    ["total ignores tax", "Total ignores tax."],
    ["total ignores tax", "the total does not include tax"],
    ["total ignores tax", "Tax is left out of the total, so customers are undercharged"],
    ["SQL injection through the user id", "The user id is concatenated into the query, which allows SQL injection"],
    ["the connection is never closed", "connection isn't closed when the query throws"],
    [
      "count is not validated, so a negative count gives a refund",
      "No check on count: negative counts produce refunds. Reject them.",
    ],
    [
      "off-by-one: the loop skips the last item",
      "The last item is skipped because of an off by one error in the loop bound",
    ],
    ["未校验金额是否为负数", "金额是否为负数没有校验"],
  ])("%s = %s", async (first, second) => {
    const { review } = workspace();
    await review(`10 ${first}`);
    expect(await review(`10 ${second}`)).toEqual(["again 10"]);
  });

  test.each([
    ["total ignores tax", "total ignores discounts"],
    ["total ignores tax", "total can overflow"],
    ["price may be null", "count may be null"],
    [
      "`price` is not validated before it is used in the sum, so a negative value gives a refund",
      "`count` is not validated before it is used in the sum, so a negative value gives a refund",
    ],
    ["price * count loses cents to floating point", "price * count accepts a negative count"],
    ["the connection is never closed", "the connection has no timeout"],
    ["SQL injection through the user id", "the query has no limit, so it can load every user"],
    ["x", "y"],
    ["未校验金额", "缺少日志记录"],
  ])("%s ≠ %s", async (first, second) => {
    const { review } = workspace();
    await review(`10 ${first}`);
    expect(await review(`10 ${second}`)).toEqual(["unreported 10", "new 10"]);
  });

  test("one report's faults stay apart however alike, but for an exact repeat", async () => {
    const { review } = workspace();
    const both = ["10 the total ignores sales tax", "10 the total ignores sales tax on shipping"];
    expect(await review(...both, both[0]!)).toEqual(["new 10", "new 10"]);
    expect(await review(...both.toReversed())).toEqual(["again 10", "again 10"]);
  });

  test("the same words on other code are another finding, but a miscount is not", async () => {
    const { review } = workspace();
    await review("10 missing null check");
    expect(await review("11 missing null check", "25 missing null check")).toEqual(["again 10", "new 25"]);
  });

  test("a finding is matched after its code has moved, and after an edit that left the fault", async () => {
    const { root, review } = workspace();
    await review("10 total ignores tax");
    writeFiles(root, { "cart.ts": `${"// header\n".repeat(8)}${CODE}` });
    expect(await review("18 total ignores tax")).toEqual(["again 18"]);
    writeFiles(root, { "cart.ts": CODE.replace("price", "cost") });
    expect(await review("10 total ignores tax")).toEqual(["again 10"]);
  });

  test("a reviewer is told what is open and dismissed, and may answer by id in any words", async () => {
    const { root, book, review } = workspace();
    expect(noteFor([], root, "")).toBeUndefined();
    await review("10 total ignores tax", "20 rename this");
    const [open, dismissed] = book.all();
    dismissed!.dismissed = true;
    const [opened = "", closed] = noteFor(book.all(), root, "")!.split("dismissed");
    expect(opened).toContain(`[${open!.id}] \`cart.ts:10\` (warning) - total ignores tax`);
    expect(closed).toContain("`cart.ts:20` (warning) - rename this");

    expect(await review(`[${open!.id}] 10 VAT is absent`, "20 rename this")).toEqual(["again 10", "again 20"]);
    expect(dismissed!.dismissed).toBe(true);
    expect(await review(`${open!.id} is still open.`)).toEqual(["again 10"]);
    expect(await review(`${open!.id} is fixed.`)).toEqual(["unreported 10"]);
  });

  test.each(["introduced by the fix for", "same pattern as", "similar to", "separate from"])(
    "a fault that is %s an earlier one is not that one",
    async (words) => {
      const { book, review } = workspace();
      await review("10 total ignores tax");
      const { id } = book.all()[0]!;
      expect(await review(`25 the fee is charged twice (${words} ${id})`)).toEqual(["unreported 10", "new 25"]);
    },
  );
});

test.each([
  ["F-aaaa is fixed, but F-bbbb still holds.", ["F-bbbb"]],
  ["F-aaaa and F-bbbb are resolved, and no issues remain.", []],
  ["`F-aaaa` no longer persists.", []],
  ["F-aaaa is not fixed. F-bbbb is fixed only for carts, so it remains.", ["F-aaaa", "F-bbbb"]],
])("what is upheld by: %s", (report, ids) => {
  expect([...upheldIn(report)]).toEqual(ids);
});

describe("findings are stored", () => {
  test("two windows keep each other's findings and the later decision", async () => {
    const { book, open, review } = workspace();
    await review("10 total ignores tax");
    await book.sync();
    const other = open();
    const [theirs] = await other.sync();
    expect(theirs).toEqual(book.all()[0]);

    stamp(Object.assign(theirs!, { dismissed: true }));
    await other.sync();
    book.add([{ ...theirs!, id: "F-zzzz", dismissed: false }]);
    await book.sync();
    await other.sync();
    for (const each of [book, other]) expect(each.all().map(({ dismissed }) => dismissed)).toEqual([true, false]);
  });

  test("a finding's text goes with the last run that reported it", async () => {
    const { book, storage, deleted, review } = workspace();
    await review("10 total ignores tax", "20 secret words");
    await review("10 total ignores tax");
    await book.sync();
    deleted.add("run1");
    await book.sync();
    expect(book.all().map(({ message }) => message)).toEqual(["total ignores tax"]);
    expect(readFileSync(join(storage, "findings.json"), "utf8")).not.toContain("secret words");
  });

  test("version 1 of both formats opens, and its anchors still follow", async () => {
    const storage = tempDir();
    cpSync(new URL("../fixtures/findings-v1", import.meta.url), storage, { recursive: true });
    const findings = await new Book(storage, () => true).sync();
    const record = await RunRecord.open(join(storage, "links-r1.jsonl"));
    expect(record.snapshotFor("/shop/cart.ts", { line: 2 })).toEqual({ snapshot: findings[0]!.snapshot, counts: true });
    expect([record.linksOf("cart.ts:2")?.length, record.leftOut.skipped.length]).toEqual([1, 1]);
    moveTo(findings, snapshotOf({ source: new Source("// New\nlet sum = 0;\nsum += item.price;\n"), inode: 7, at: 0 }));
    expect(findings).toMatchObject([{ id: "F-3k9a", line: 3, outdated: false, dismissed: true }]);
  });

  test("a later release's file is left alone, and a broken one is set aside", async () => {
    const { book, storage, review } = workspace();
    await review("10 total ignores tax");
    writeFiles(storage, { "findings.json": '{"version":2}' });
    await expect(book.sync()).rejects.toThrow("later release");
    expect(readFileSync(join(storage, "findings.json"), "utf8")).toBe('{"version":2}');
    writeFiles(storage, { "findings.json": '{"vers' });
    await book.sync();
    expect(readFileSync(join(storage, "findings.json.unreadable"), "utf8")).toBe('{"vers');
    expect(readFileSync(join(storage, "findings.json"), "utf8")).toContain("total ignores tax");
  });

  test("a run's links outlive a torn line, and serve the start of their text", async () => {
    const file = join(tempDir({ "links.jsonl": '{"version":1,"ty' }), "links.jsonl");
    const text = "x".repeat(30_000);
    const links = [5, 25_000].map((start) => ({ start, end: start + 5, files: ["/a.ts"] }));
    await (await RunRecord.open(file)).addText(text, links, {});
    const record = await RunRecord.open(file);
    expect([record.linksOf(text), record.linksOf(text.slice(0, 20_000)), record.linksOf("y")]).toEqual([
      links,
      links.slice(0, 1),
      undefined,
    ]);
  });
});

test("a renamed file is found, and a look-alike that was there all along is not", async () => {
  const root = tempDir({ "twin.ts": CODE, "cart.ts": CODE });
  const [cart, twin, moved] = [join(root, "cart.ts"), join(root, "twin.ts"), join(root, "lib/basket.ts")];
  const snapshot = { ...snapshotOf(readSourceNow(cart) as FileSource), at: Date.now() + 1000 };
  mkdirSync(join(root, "lib"));
  renameSync(cart, moved);
  writeFileSync(moved, `// edited too\n${CODE}`);
  expect(await findMoved(cart, snapshot, [twin, moved])).toBe(moved);
  expect(await findMoved(cart, snapshot, [twin])).toBeUndefined();
});
