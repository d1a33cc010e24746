import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { numbered } from "../support/changes.ts";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const repo = createRepo({ "src/count.txt": numbered(), "old.txt": "old\n" });
let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel();
  editor = await openEditor({ folder: repo.dir, home: createPiHome(model) });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

const edit = (oldText: string, newText: string) =>
  callTool("edit", { path: "src/count.txt", edits: [{ oldText, newText }] });

async function press(name: string | RegExp) {
  const panel = await editor.webview(".changes");
  // A link's hover covers the buttons for as long as the pointer rests on the link.
  await editor.page.mouse.move(0, 0);
  await panel.locator(".changes").getByRole("button", { name }).click();
}

const diffText = async () =>
  (await editor.page.locator(".monaco-diff-editor:visible").allInnerTexts()).join().replaceAll("\u00a0", " ");

test("the card opens the diffs, and undoes the run after a reload", async () => {
  model.reset(
    inTurns(edit("2", "the agent's"), callTool("bash", { command: "rm old.txt; echo new > new.txt" }), "Done."),
  );
  await editor.execute("subagent.run", { agent: "worker", task: "Count better" });
  repo.write({ "src/count.txt": numbered({ 2: "the agent's", 8: "the user's" }) });

  await press(/^M\s*count.txt/);
  await expect.poll(diffText).toContain("the agent's");
  expect(await diffText()).not.toContain("the user's");
  await press("Open Changes");
  await expect.poll(() => editor.page.locator(".multiDiffEntry:visible").count()).toBe(3);

  await editor.reload();
  await press("Undo Run");
  expect(await editor.modal("Undo")).toMatch(
    /new.txt \(added, shell\)\s+old.txt \(deleted, shell\)\s+src\/count.txt \(modified\)/,
  );
  await expect.poll(() => repo.git("status", "--short")).toBe(" M src/count.txt");
  await expect.poll(() => repo.read("src/count.txt")).toBe(numbered({ 8: "the user's" }));

  await press("Redo new.txt");
  await expect.poll(() => existsSync(repo.path("new.txt"))).toBe(true);
});

test("an isolated run's link opens its checkout, and Apply shows the conflict", async () => {
  model.reset(inTurns(edit("5", "isolated"), "See src/count.txt:5."));
  await editor.execute("subagent.run", { agent: "worker", task: "Count apart", isolation: "worktree" });
  const panel = await editor.webview(".changes .primary");
  const link = panel.getByRole("link", { name: "src/count.txt:5" });
  await link.hover();
  expect(await panel.getByRole("tooltip").innerText()).toMatch(/^src\/count\.txt:5\n.*› 5 {2}isolated/s);
  await link.click();
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 5, text: "isolated" });

  repo.write({ "src/count.txt": numbered({ 5: "mine", 8: "the user's" }) });
  await editor.execute("editor.action.insertLineAfter");
  await editor.execute("type", { text: "typed in the checkout" });
  await press("Apply");
  await editor.notification("conflict markers to resolve in src/count.txt");
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/count.txt", line: 5 });
  expect(repo.read("src/count.txt")).toContain("mine\n=======\nisolated\ntyped in the checkout\n");
});

test("unapplied work is found from the palette, and discarded only after a question", async () => {
  model.reset(inTurns(callTool("write", { path: "apart.txt", content: "a\n" }), "Done."));
  await editor.execute("subagent.run", { agent: "worker", task: "Throw away", isolation: "worktree" });
  await editor.command("Subagent: Show Unapplied Work");
  await editor.pick("Throw away");
  await editor.pick("Discard");
  await editor.modal("Discard");
  await (await editor.webview(".changes")).getByText("Discarded.").waitFor();
  expect(existsSync(repo.path("apart.txt"))).toBe(false);
});
