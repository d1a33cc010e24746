import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Listings } from "../../src/findings/listings.ts";
import { tempDir } from "../support/files.ts";
import { createRepo } from "../support/repo.ts";
import { AWKWARD_TEXTS, fill, readIn } from "../support/reports.ts";

const CART = [
  "export function total(items) {",
  "  if (!items) return null;",
  "  let sum = 0;",
  "  for (const item of items) {",
  "    sum += item.price * item.count;",
  "  }",
  "  return sum;",
  "}",
  "",
  "export function count(items) {",
  "  if (!items) return null;",
  "  return items.length - 1;",
  "}",
  "",
].join("\n");

describe("a quote is checked against the file", () => {
  const root = tempDir({ "cart.ts": CART });
  const LINE = "sum += item.price * item.count;";

  test.each([
    ["a code span below", `:2\` - no tax\n  \`${LINE}\``, "5"],
    ["an indented line", `:2\` - no tax\n      ${LINE}`, "5"],
    ["a block quote", `:2\` - no tax\n  > ${LINE}`, "5"],
    ["a fence", `:2\` - no tax\n\n  \`\`\`ts\n  ${LINE}\n  \`\`\``, "5"],
    ["a fence at the margin", `:2\` - no tax\n\`\`\`\n${LINE}\n\`\`\``, "5"],
    ["a field", `:2\` - no tax\n  - **Code:** \`${LINE}\``, "5"],
    ["a span beside the place", `:2\` \`${LINE}\` has no tax`, "5"],
    ["an expression in the sentence", ":2` - the product `item.price * item.count` has no tax", "5"],
    ["double quotes", `:2\` - no tax\n  "${LINE}"`, "5"],
    ["its line number", `:2\` - no tax\n  \`2: ${LINE}\``, "5"],
    ["a diff's sign", `:2\` - no tax\n  \`+    ${LINE}\``, "5"],
    ["a remark", `:2\` - no tax\n  \`${LINE} // <-- here\``, "5"],
    ["an ellipsis", ":2` - no tax\n  `sum += item.price ...`", "5"],
    ["other spacing", ":2` - no tax\n  `sum+=item.price*item.count`", "5"],
    ["a proposed patch", `:2\` - no tax\n\`\`\`diff\n-  ${LINE}\n+  sum += taxed(item);\n\`\`\``, "5"],
    ["several lines", `:1\` - no tax\n\`\`\`\nfor (const item of items) {\n  ${LINE}\n\`\`\``, "4-5"],
    ["a number past the end", `:90\` - no tax\n  \`${LINE}\``, "5"],
    ["no number", `\` - no tax\n  \`${LINE}\``, "5"],
    ["a right number", `:5\` - no tax\n  \`${LINE}\``, "5"],
    ["a range that holds it", `:3-7\` - no tax\n  \`${LINE}\``, "3-7"],
    ["the nearer of two", ":9` - null\n  `if (!items) return null;`", "11"],
    ["a name, which proves nothing", ":5` - unlike `count` and `items.length`", "5"],
    ["other code beside the right line's", ":5` - `item.price` is net, unlike `items.length - 1`", "5"],
    ["a fix in a fence", ":5` - no tax. Use this instead:\n```\nsum += taxed(item);\n```", "5"],
    ["a fix in a field", ":5` - no tax\n  - Fix: `sum += taxed(item);`", "5"],
    ["a fix that is elsewhere in the file", ":5` - no tax, so use `return items.length - 1;`", "5"],
    ["a fenced fix that is elsewhere", ":5` - no tax\n  **Fix:**\n```\nreturn items.length - 1;\n```", "5"],
    ["a fix on its own line that is elsewhere", ":5` - no tax. It should be:\n  `return items.length - 1;`", "5"],
    ["a fix that the last sentence offers", ":5` - no tax. Add this at the top:\n```\nlet sum = 0;\n```", "5"],
    ["a recommended fix", ":5` - no tax. Recommended:\n```\nsum += taxed(item);\n```", "5"],
    ["a patch that only adds", ":5` - no tax. Fix:\n```diff\n+  return items.length - 1;\n```", "5"],
    ["an example of a fix", ":5` - no end. Add a line such as `return items.length - 1;`", "5"],
    ["code that it is unlike", ":5` - counts from 1, unlike `items.length - 1` below", "5"],
    ["a call that is left out", ":5` - adds up without calling `count(items)` first", "5"],
    ["a fix after the quote", `:2\` - no tax\n  \`${LINE}\`\n  Fix:\n  \`sum += taxed(item);\``, "5"],
    ["prose on the next line", ":5` - no tax,\n  so the total (as shown) is too low.", "5"],
    ["a quote that is nowhere", ":5` - no tax\n  `sum = prices.reduce(add);`", "5 unconfirmed"],
    ["a line past the end", ":14` - no tax", "14 unconfirmed"],
  ])("%s", async (_, rest, place) => {
    const { findings, references } = await readIn(root, `## Critical\n- \`cart.ts${rest}`);
    expect(findings).toEqual([`critical cart.ts:${place}`]);
    expect(references).toEqual([`cart.ts:${place.split(" ")[0]}`]);
  });

  test("the quote is no part of the message", async () => {
    expect((await readIn(root, `## Critical\n- \`cart.ts:5\` - no tax\n  \`${LINE}\``)).messages).toEqual(["no tax"]);
  });

  test.each([
    ["CRLF", CART.replaceAll("\n", "\r\n")],
    ["a BOM", `\ufeff${CART}`],
    ["UTF-16", Buffer.from(`\ufeff${CART}`, "utf16le")],
    ["tabs", CART.replaceAll("  ", "\t")],
  ])("in a file with %s", async (_, content) => {
    const report = `## Critical\n- cart.ts:2 - x\n  \`${LINE}\`\n- cart.ts:3 - y\n  \`export function total(items) {\``;
    expect((await readIn(tempDir({ "cart.ts": content }), report)).findings).toEqual([
      "critical cart.ts:5",
      "critical cart.ts:1",
    ]);
  });

  test("it tells apart files of one name", async () => {
    const twins = tempDir({ "a/cart.ts": "export {};\n", "b/cart.ts": CART });
    expect((await readIn(twins, `- High: cart.ts:2 - x\n  \`${LINE}\``)).findings).toEqual(["critical b/cart.ts:5"]);
    expect((await readIn(twins, "- High: cart.ts:1 - x")).findings).toEqual(["critical a/cart.ts|b/cart.ts:1"]);
  });
});

describe("what counts as a finding", () => {
  const root = tempDir({ "cart.ts": CART });
  const findingsOf = async (report: string) => (await readIn(root, report, { role: "reviewer" })).findings;

  test.each([
    "**Read/write race** (`cart.ts:5`) loses an update",
    "`cart.ts:5` - Pass/fail status is inverted",
    "**`read()` ignores short reads** (`cart.ts:5`)",
    "**`error()` drops the cause** (`cart.ts:5`)",
    "**`info(user)` logs the password** (`cart.ts:5`)",
    "`cart.ts:5` - Nothing in this loop checks the price.",
  ])("a fault that opens like a label: %s", async (item) => {
    expect(await findingsOf(`## Warnings\n- ${item}`)).toEqual(["warning cart.ts:5"]);
  });

  test.each([
    ["✅ Resolved", 0],
    ["no tax. This has been fixed.", 0],
    ["no tax — ✅ **Fixed**", 0],
    ["no longer applies.", 0],
    ["no tax. This has not been fixed.", 1],
    ["the rate is fixed.", 1],
  ])("an earlier finding, echoed with: %s", async (words, count) => {
    expect(await findingsOf(`- [F-3k9a] \`cart.ts:5\` (warning) - ${words}`)).toHaveLength(count);
  });

  test.each([
    ["Warning | `cart.ts:5`", 1],
    ["Warning | `cart.ts`", 1],
    ["Warning | `cart.ts:12`", 2],
    ["Critical | `cart.ts:5`", 2],
  ])("a summary's row that is less exact than its finding: %s", async (row, findings) => {
    const table = `| Severity | Location | Issue |\n|-|-|-|\n| ${row} | Tax is left out |`;
    const report = `## Warnings\n- \`cart.ts:4-6\` - the total ignores tax\n\n## Summary\n${table}`;
    expect(await findingsOf(report)).toHaveLength(findings);
  });

  test("a summary's row with another fault of the file", async () => {
    const table = "| Severity | Location | Issue |\n|-|-|-|\n| Warning | `cart.ts` | Has no tests |";
    expect(await findingsOf(`## Warnings\n- \`cart.ts:5\` - no tax\n\n## Summary\n${table}`)).toHaveLength(2);
  });
});

describe("a name is resolved from where the run worked", () => {
  const names = [
    "index.ts",
    "app/index.ts",
    "app/src/main.ts",
    "lib/index.ts",
    "lib/src/main.ts",
    "node_modules/x/deep.js",
  ];
  const root = tempDir(Object.fromEntries(names.map((name) => [name, "a\nb\n"])));
  const references = async (text: string, given = {}) => (await readIn(root, text, given)).references;

  test("a bare or partial name prefers the file that the run touched", async () => {
    expect(await references("index.ts:1 src/main.ts:1")).toEqual(["index.ts:1"]);
    const touched = [join(root, "lib/index.ts"), join(root, "lib/src/main.ts")];
    expect(await references("index.ts:1 src/main.ts:1 app/index.ts", { touched })).toEqual([
      "lib/index.ts:1",
      "lib/src/main.ts:1",
      "app/index.ts",
    ]);
  });

  test("its own folder comes first", async () => {
    const text = "index.ts:1 main.ts:1 ../lib/index.ts:1 lib/src/main.ts:1";
    expect(await references(text, { cwd: join(root, "app") })).toEqual([
      "app/index.ts:1",
      "app/src/main.ts:1",
      "lib/index.ts:1",
      "lib/src/main.ts:1",
    ]);
  });

  test("in a multi-root workspace, paths begin with their folder's name", async () => {
    const folders = ["app", "lib"].map((name) => ({ name: name.toUpperCase(), path: join(root, name) }));
    expect(
      await references("src/main.ts:1 APP/src/main.ts:2 app/index.ts", { folders, cwd: join(root, "lib") }),
    ).toEqual(["LIB/src/main.ts:1", "APP/src/main.ts:2", "APP/index.ts"]);
  });

  test("a dependency needs its whole path, and nothing outside the workspace is a link", async () => {
    const outside = tempDir({ "secret.txt": "x" });
    expect(await references(`deep.js:1 node_modules/x/deep.js:1 ${outside}/secret.txt:1`)).toEqual([
      "node_modules/x/deep.js:1",
    ]);
  });

  test("a worktree's files are checked there, and named as in the checkout", async () => {
    const worktree = tempDir({ "app/index.ts": "new\nconst moved = here();\n", "app/added.ts": "x\n" });
    const places = { cwd: join(worktree, "app"), home: join(root, "app"), touched: [join(worktree, "app/added.ts")] };
    const read = await readIn(
      root,
      `- High: ${worktree}/app/index.ts:1 x\n  \`const moved = here();\`\n\nadded.ts:1`,
      places,
    );
    expect(read.references).toEqual(["app/index.ts:2", "app/added.ts:1"]);
  });

  test("a workspace opened through a link knows its real path", async () => {
    const link = join(tempDir(), "link");
    symlinkSync(root, link, "junction");
    expect((await readIn(link, `${root}/app/index.ts:2`)).references).toEqual(["app/index.ts:2"]);
  });

  test("an ignored copy does not make a name ambiguous, and a new file is found at once", async () => {
    const repo = createRepo({ ".gitignore": "out/\n", "src/cart.js": "", "out/cart.js": "" });
    const listings = new Listings(() => true);
    expect((await listings.indexOf(repo.dir)).endingIn("cart.js")).toEqual([repo.path("src/cart.js")]);
    repo.write({ "src/new.js": "" });
    expect((await listings.indexOf(repo.dir)).endingIn("new.js")).toEqual([repo.path("src/new.js")]);
  });

  test("a report with more files than are checked links them all", async () => {
    const many = Array.from({ length: 1200 }, (_, n) => `d${n}/index.ts`);
    const wide = tempDir(Object.fromEntries([...many, "node_modules/x/a.js"].map((name) => [name, "x\n"])));
    const read = await readIn(wide, [...many, "d1/missing.ts", "node_modules/x/a.js"].join("\n"));
    expect(read.references).toEqual([...many, "node_modules/x/a.js"]);
  });
});

test("what counts as a finding depends a little on who wrote it", async () => {
  const root = tempDir({ "cart.ts": CART });
  const text =
    "## Findings\n- cart.ts:1 a\n## Notes\n- **Important:** cart.ts:2 b\n## Risks\n- High: cart.ts:3 c\n## Critical\n- cart.ts:4 d";
  const lines = async (role) => (await readIn(root, text, { role })).reading.findings.map(({ line }) => line);
  expect([await lines("reviewer"), await lines("other"), await lines("guide")]).toEqual([[1, 2, 3, 4], [2, 3, 4], [4]]);
});

describe("any text can be read", () => {
  const root = tempDir({ "file1.ts": CART, "a/b c.ts": CART });

  test("spans are in order, apart and inside the text", async () => {
    const pieces = [
      "file1.ts",
      "a/b c.ts",
      ":",
      "4",
      "-",
      ",",
      " ",
      "\n",
      "`",
      "```",
      "(",
      ")",
      "[",
      "]",
      "|",
      "|-|\n",
      "line ",
      " of ",
      "#L",
      "**",
      "## High",
      "- ",
      "File: ",
      "第",
      "行",
      "\0",
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" }).map((parts) => parts.join(""));
    await fc.assert(
      fc.asyncProperty(text, async (report) => {
        const { links } = (await readIn(root, report)).reading;
        const edges = [0, ...links.flatMap(({ start, end }) => [start, end]), report.length];
        expect(edges).toEqual(edges.toSorted((a, b) => a - b));
        for (const { line = 1, endLine = line } of links) expect(endLine).toBeGreaterThanOrEqual(line);
      }),
      { seed: 3, numRuns: 1000 },
    );
  });

  test.each(Object.entries(AWKWARD_TEXTS))("a reference after a long stretch of %s is found", async (_, piece) => {
    const text = `${fill(piece, 20_000)}\n\nfile1.ts:7`;
    expect((await readIn(root, text)).references.at(-1)).toBe("file1.ts:7");
  });
});
