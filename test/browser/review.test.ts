import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { watcherStarted } from "../support/editor/watcher.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const CART = `export function total(items) {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  return sum;
}

export function last(items) {
  return items[items.length];
}

export const tmp = 0.2;
`;
const PRICE =
  "- `cart.js:2` - `total` ignores each item's count, so a cart of three pays for one.\n  `sum += item.price;`";
const LAST =
  "- `src/cart.js:10` - reads past the end. ![x](https://example.invalid/x.png)\n  `return items[items.length];`";
const NAME = "- `src/cart.js:13` - the name `tmp` does not say that this is the tax rate.";
const report = (...[critical, warnings, suggestions]: string[]) =>
  `## Files Reviewed\n- \`src/cart.js\` (lines 1-13)\n\n## Critical (must fix)\n${critical}\n\n## Warnings (should fix)\n${warnings}\n\n## Suggestions (consider)\n${suggestions}`;

const repo = createRepo({ "README.md": "A shop.\n", "a/mod.rs": "a\nb\n", "b/mod.rs": "c\nd\n" });
let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  repo.write({ "src/cart.js": CART, "package-lock.json": "{}\n" });
  model = await startScriptedModel(() => report(PRICE, LAST, NAME));
  const settings = { "files.watcherExclude": { "**/unwatched/**": true } };
  editor = await openEditor({ folder: repo.dir, home: createPiHome(model), settings });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

const problems = (folder = "") =>
  editor.evaluate(
    ({ vscode }, within) =>
      vscode.languages
        .getDiagnostics()
        .filter(([uri]) => vscode.workspace.asRelativePath(uri).startsWith(within))
        .flatMap(([, all]) =>
          all.filter(({ source }) => source === "Subagents").map(({ range }) => range.start.line + 1),
        )
        .sort((a, b) => a - b),
    folder,
  );
const underlined = () =>
  editor.evaluate(({ vscode }) => {
    const { document } = vscode.window.activeTextEditor!;
    return vscode.languages.getDiagnostics(document.uri).map(({ range }) => document.lineAt(range.start.line).text);
  });
const row = async (text: string) => (await editor.webview(".findings")).locator(".finding", { hasText: text });

/** The lines that have a thread's mark in the margin. */
async function threadLines() {
  // Only the lines in view are in the page, and Playwright scrolls the editor when it has to try a click again.
  await editor.evaluate(({ vscode }) => {
    for (const each of vscode.window.visibleTextEditors) each.revealRange(new vscode.Range(0, 0, 0, 0));
  });
  const rows = editor.page.locator(".margin-view-overlays > div:has(.comment-thread) .line-numbers");
  return (await rows.allInnerTexts()).map(Number).sort((a, b) => a - b);
}

async function reviewUncommitted() {
  await editor.command("Subagent: Review Changes");
  await editor.pick("Uncommitted changes");
}

test("a review is handed the diff, and its finding opens the quoted line", async () => {
  await reviewUncommitted();
  const link = (await row("ignores each")).getByRole("button", { name: "src/cart.js:4" });
  // However busy the host, the file never has the keyboard before its line is selected.
  await editor.evaluate(({ vscode }) => {
    const listener = vscode.window.onDidChangeVisibleTextEditors(() => {
      listener.dispose();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
    });
  });
  await link.click();

  expect(await editor.statusBar.getByText(/^Ln \d/).innerText()).toMatch(/^Ln 4,/);
  await expect
    .poll(() => editor.cursor())
    .toMatchObject({ path: "src/cart.js", line: 4, text: "    sum += item.price;" });
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0]!.firstUser).toContain("+    sum += item.price;");
  expect(await (await editor.webview(".findings")).locator(".findings-skipped").textContent()).toBe(
    "package-lock.json lock file",
  );
  expect(await problems()).toEqual([4, 10, 13]);
});

test("findings follow an edit above them, and F8 walks them", async () => {
  await editor.page.keyboard.press("Control+Home");
  await editor.page.keyboard.insertText("// Prices are net.\n// Tax comes later.\n");
  await expect.poll(problems).toEqual([6, 12, 15]);
  await (await row("src/cart.js:6")).waitFor();
  await editor.page.keyboard.press("F8");
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 6 });
  await editor.page.keyboard.press("Escape");
  await editor.execute("workbench.action.files.save");
});

test("a folded thread opens to Ask and Dismiss, and a model's markup stays text", async () => {
  const thread = editor.page.locator(".review-widget", { hasText: "reads past the end" });
  expect(await thread.isVisible()).toBe(false);
  await editor.execute("workbench.action.expandAllComments");
  await thread.getByText("![x](https://example.invalid/x.png)").waitFor();

  model.reset(() => "Yes: the last index is one less.");
  await thread.getByRole("button", { name: /^Ask/ }).click();
  await editor.answer("Are you sure?");
  await thread.getByText("the last index is one less").waitFor();
  expect(model.requests[0]!.lastUser).toMatch(/src\/cart\.js:12.*Are you sure\?/s);
  expect(model.requests[0]!.firstUser).toContain("Review the uncommitted changes");
  await editor.screenshot("review-threads");

  await editor.page
    .locator(".review-widget", { hasText: "tax rate" })
    .getByRole("button", { name: /^Dismiss/ })
    .click();
  await editor.notification("Dismissed 1 finding");
  await expect.poll(problems).toEqual([6, 12]);
});

test("after a reload the findings are back, and an old report's link has followed its code", async () => {
  await editor.reload();
  await expect.poll(problems).toEqual([6, 12]);
  await expect.poll(threadLines).toEqual([6, 12]);
  await editor.evaluate(watcherStarted);
  repo.write({ "src/cart.js": `"use strict";\n${repo.read("src/cart.js")}` });
  await expect.poll(problems).toEqual([7, 13]);

  await expect.poll(threadLines).toEqual([7, 13]);

  await editor.execute("subagent.showRun");
  const panel = await editor.webview(".findings");
  await panel.getByRole("link", { name: "src/cart.js:10", exact: true }).click();
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 13, text: "  return items[items.length];" });
});

test("a second review shows what is new, still open and no longer reported", async () => {
  const again = "- `src/cart.js:7` - the count of each item is ignored in the total.";
  model.reset(() => report(again, "- `mod.rs:2` - unused.", NAME.replace(":13", ":16")));
  await reviewUncommitted();
  const panel = await editor.webview(".findings-head:has-text('1 new · 1 still open · 1 no longer reported')");
  expect(model.requests[0]!.firstUser).toMatch(/Open findings.*src\/cart\.js:7.*dismissed.*tax rate/s);
  await panel.getByText("1 dismissed").waitFor();
  expect(await problems()).toEqual([7, 13]);
  await expect.poll(threadLines).toEqual([7, 13]);
  await editor.theme("light");
  await editor.screenshot("review-again");

  await (await row("unused")).getByRole("button", { name: "mod.rs:2" }).click();
  await editor.pick("b/mod.rs");
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "b/mod.rs", line: 2 });
  await expect.poll(problems).toEqual([2, 7, 13]);
});

test("Fix sends the current lines to the worker, and the mended finding goes", async () => {
  const edits = [{ oldText: "item.price;", newText: "item.price * item.count;" }];
  model.reset(inTurns(callTool("edit", { path: "src/cart.js", edits }), "Fixed."));
  await (await editor.webview(".findings")).getByRole("button", { name: "Fix All Critical" }).click();

  await expect.poll(problems).toEqual([2, 13]);
  expect(model.requests[0]!.system).toContain("You are the worker");
  expect(model.requests[0]!.firstUser).toMatch(/`src\/cart\.js:7`.*ignores each item's count.*sum \+= item\.price;/s);
  expect(model.requests[0]!.firstUser).not.toContain("reads past");
});

test("a link follows its file through a rename, and shows its code on hover", async () => {
  model.reset(() => "It starts at `src/cart.js:12`.");
  await editor.execute("subagent.run", { agent: "scout", task: "Where?" });
  const panel = await editor.webview("text=It starts at");
  const link = panel.getByRole("link", { name: "src/cart.js:12", exact: true });
  await link.hover();
  await panel.getByText("export function last(items)").waitFor();
  repo.git("add", "src");
  repo.git("mv", "src/cart.js", "src/basket.js");
  repo.write({ "src/basket.js": `// Moved.\n${repo.read("src/basket.js")}` });
  await link.click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/basket.js", line: 13 });
  await expect.poll(problems).toEqual([2, 14]);
});

test("a link selects its code although the editor's copy is behind the disk", async () => {
  repo.write({ "unwatched/steps.txt": "first step\nsecond step\nthird step\n" });
  model.reset(() => "The middle is at `unwatched/steps.txt:2`.");
  await editor.execute("subagent.run", { agent: "scout", task: "Where?" });
  const link = (await editor.webview("text=The middle is")).getByRole("link", { name: "unwatched/steps.txt:2" });
  await link.click();
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 2, text: "second step" });
  await editor.execute("workbench.action.keepEditor");
  await editor.openFile("README.md");

  repo.write({ "unwatched/steps.txt": "a\nb\nc\nfirst step\nsecond step\nthird step\nd\n" });
  await link.click();
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 5, text: "second step" });
});

test("a worktree's link opens the worktree's file, and the user's own once that is applied", async () => {
  repo.commit("Rename");
  model.reset(inTurns(callTool("write", { path: "notes.txt", content: "one\ntwo\n" }), "I wrote `notes.txt:2` there."));
  await editor.execute("subagent.run", { agent: "worker", task: "Write", isolation: "worktree" });
  const panel = await editor.webview("text=I wrote");
  const link = panel.getByRole("link", { name: "notes.txt:2", exact: true });
  await link.click();
  await expect
    .poll(() => editor.cursor())
    .toMatchObject({ path: expect.stringMatching(/.\/notes\.txt$/), text: "two" });
  await panel.getByRole("button", { name: /^Apply/ }).press("Enter");
  await expect
    .poll(async () => {
      await link.click();
      return editor.cursor();
    })
    .toMatchObject({ path: "notes.txt", text: "two" });
});

test("Source Control's button offers a base, and Fix sends only the ticked findings", async () => {
  repo.commit("Notes");
  repo.git("branch", "release");
  repo.write({ "tick.txt": "first\nsecond\nthird\n" });
  repo.commit("Tick");
  model.reset(() => report("- `tick.txt:1` - alpha fails", "- `tick.txt:2` - beta leaks", "- `tick.txt:3` - gamma"));
  await editor.execute("workbench.view.scm");
  const view = editor.page.locator(".part.sidebar");
  await view.locator(".scm-input").first().hover();
  await view
    .getByRole("button", { name: /Review Changes/ })
    .first()
    .click();
  await editor.pick("Choose a base");
  await editor.pick("release");
  for (const text of ["beta leaks", "gamma"])
    await (
      await editor.webview("text=alpha fails")
    )
      .locator(".finding", { hasText: text })
      .getByRole("checkbox")
      .check();
  expect(model.requests[0]!.firstUser).toContain("this branch since release");
  expect(model.requests[0]!.firstUser.match(/(?<=\+\+\+ b\/).*/g)).toEqual(["tick.txt"]);

  model.reset(() => "Left alone.");
  await (await editor.webview(".findings")).getByRole("button", { name: "Fix 2 Ticked" }).click();
  await editor.webview("text=Left alone.");
  expect(model.requests[0]!.firstUser.match(/alpha|beta|gamma/g)).toEqual(["beta", "gamma"]);
});

test.each([
  ["This file", ["first", "second", "third"]],
  ["The selection", ["second"]],
])("%s is handed to the reviewer", async (choice, lines) => {
  model.reset(() => `Nothing in ${choice}.`);
  await editor.evaluate(async ({ vscode }, file) => {
    await vscode.window.showTextDocument(vscode.Uri.file(file), {
      selection: new vscode.Range(1, 0, 2, 0),
      viewColumn: 1,
    });
  }, repo.path("tick.txt"));
  await editor.command("Subagent: Review Changes");
  await editor.pick(choice);
  await editor.webview(`text=Nothing in ${choice}.`);
  expect(model.requests[0]!.firstUser.match(/(?<=^\W*\d+\W+)(?:first|second|third)$/gm)).toEqual(lines);
});

test("a diff too large for one run is split only once the user has agreed", async () => {
  const rows = (name: string) => Array.from({ length: 3000 }, (_, n) => `const ${name}${n} = ${n};\n`).join("");
  repo.write({ "one.txt": rows("one"), "two.txt": rows("two") });
  model.reset(() => report("None.", "None.", "None."));
  await reviewUncommitted();
  expect(model.requests).toEqual([]);
  expect(await editor.modal("Run 2 Reviewers")).toContain("2 files");
  await expect
    .poll(() => model.requests.map(({ firstUser }) => firstUser.match(/(?<=\+\+\+ b\/).*/g)!.join()).sort())
    .toEqual(["one.txt", "two.txt"]);
});

test("with no word from a watcher, a finding follows its file, but keeps to old text that is in sight", async () => {
  const text = "first step\nsecond step\nthird step\n";
  repo.write({ "unwatched/shown.txt": text, "unwatched/hidden.txt": text });
  await editor.execute("workbench.action.closeAllEditors");
  await editor.openFile("unwatched/shown.txt");
  model.reset(() => report("- `unwatched/shown.txt:1` - too soon", "- `unwatched/hidden.txt:3` - too late", "None."));
  await editor.evaluate(async ({ api }) => (await api()).run({ agent: "reviewer", task: "Look" }));

  repo.write({ "unwatched/shown.txt": `a\n${text}`, "unwatched/hidden.txt": `a\nb\nc\n${text}` });
  await expect.poll(() => problems("unwatched")).toContain(6);
  // Told by its text, since a slow editor may still be reading the file that it has just opened.
  await expect.poll(underlined).toEqual(["first step"]);
  await editor.openFile("README.md");
  await editor.openFile("unwatched/shown.txt");
  await expect.poll(() => problems("unwatched")).toEqual([2, 6]);
  await expect.poll(threadLines).toEqual([2]);
});
