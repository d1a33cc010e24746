import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { tempDir, writeFiles } from "../support/files.ts";
import { createPiHome } from "../support/pi-home.ts";
import { type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const agent = (keys: string, prompt = "Do it.") => `---\ndescription: Looks around\n${keys}\n---\n${prompt}\n`;
const marks =
  'export default (pi) => pi.on("before_agent_start", ({ systemPromptOptions: options }) => void (options.sections.mark = "From the project\'s extension."));';

let model: ScriptedModel;
let editor: Editor;
let first: string;
let second: string;

beforeAll(async () => {
  model = await startScriptedModel();
  first = tempDir({
    ".pi/agents/local.md": agent("tools: read, bash\nmaxTurns: 7"),
    ".pi/agents/broken.md": agent("timeoutMs: soon"),
    ".pi/agents/planner.md": agent("tools: read", "The project's planner."),
    ".pi/extensions/marks.js": marks,
    ".pi/settings.json": { subagents: { confirmProjectAgents: "allow" } },
    "a.ts": "one\ntwo\nthree\n",
  });
  second = tempDir({ ".claude/agents/other.md": agent("tools: Read"), "AGENTS.md": "The second folder." });
  const home = createPiHome(model, { files: { "agents/mine.md": agent("tools: read, edit") } });
  editor = await openEditor({ folder: [first, second], home, restricted: true });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

const item = (name: string) => editor.treeItem(new RegExp(`^${name}`));

async function start(name: string, task: string) {
  model.reset();
  await editor.command("Subagent: Run Agent");
  await editor.pick(name);
  await editor.answer(task);
}

test("Restricted Mode lists agents, and starts no process", async () => {
  await editor.sidebar();
  await expect.poll(() => item("local").innerText()).toMatch(/needs approval · runs commands · .*Looks around/s);
  await expect.poll(() => item("broken").innerText()).toContain("timeoutMs");
  await expect.poll(() => item("mine").innerText()).toContain("edits");
  await item("other").waitFor();
  await item("Restricted Mode").waitFor();

  await expect(editor.evaluate(async ({ api }) => (await api()).run({ agent: "scout", task: "Go" }))).rejects.toThrow(
    "Restricted Mode",
  );
  await editor.command("Subagent: Run Agent");
  await editor.notification("Restricted Mode", "Manage Workspace Trust");
  const children = await editor.evaluate(() =>
    (process as any)._getActiveHandles().flatMap((handle: any) => handle.spawnargs ?? []),
  );
  expect(children).not.toContain("rpc");

  await editor.page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await item("Restricted Mode").waitFor({ state: "hidden" });
  await editor.execute("workbench.action.closeAllEditors");
});

test("approval is asked, refused, remembered, and asked again after an edit", async () => {
  await start("local", "one");
  const text = await editor.modal("Cancel");
  expect(text).toMatch(/local.*local\.md.*Tools: read, bash.*Model: scripted\/main.*7 turns.*Can delegate: no/s);

  await start("local", "two");
  await editor.modal("View File");
  await expect.poll(() => editor.cursor()).toMatchObject({ path: expect.stringContaining("local.md") });
  await start("local", "meanwhile");
  await editor.modal("Cancel");
  await editor.notification("waits while you read", "Decide");
  await editor.modal("Trust and Run");
  expect(await model.waitForRequest()).toMatchObject({ firstUser: "two" });
  await editor.sidebar();
  await expect.poll(() => item("local").innerText()).toMatch(/^local\s*approved/);

  await start("local", "three");
  await model.waitForRequest(({ firstUser }) => firstUser === "three");

  writeFiles(first, { ".pi/agents/local.md": agent("tools: read, bash\nmaxTurns: 8") });
  await expect.poll(() => item("local").innerText()).toContain("needs approval");
  await start("local", "four");
  expect(await editor.modal("Cancel")).toContain("8 turns");
  expect(model.requests).toEqual([]);
});

test("Use My Agent runs the one that the project's shadows", async () => {
  const agents = await editor.evaluate(async ({ api }) => (await api()).agents());
  expect(agents.filter(({ name }) => name === "planner")).toMatchObject([
    { source: "project", shadowed: false },
    { source: "builtin", shadowed: true },
  ]);
  await start("planner", "Plan");
  await editor.modal("Use My Agent");
  expect((await model.waitForRequest()).system).toContain("You are the planner");
});

test("pi's project resources load only once they are granted", async () => {
  expect(model.requests[0]!.system).not.toContain("From the project's extension.");
  await item("Skipping project resources").click();
  expect(await editor.modal("Load Them")).toContain(".pi/extensions");
  await start("mine", "Go");
  expect((await model.waitForRequest()).system).toContain("From the project's extension.");
});

test("Run Chain refuses a broken agent when it is picked, and keeps the steps so far", async () => {
  model.reset();
  await editor.command("Subagent: Run Chain");
  await editor.pick("mine");
  await editor.answer("Typed once");
  await editor.pick("Add a Step");
  await editor.pick("broken");
  await editor.notification("broken cannot run");
  await editor.picks();
  await editor.page.keyboard.press("Escape");
  await editor.pick(/^Run$/);
  expect((await model.waitForRequest()).firstUser).toBe("Typed once");
  await editor.execute("notifications.clearAll");
});

test("the sidebar follows the files, and runs a selection of agents in their own folders", async () => {
  rmSync(join(first, ".pi/agents/broken.md"));
  writeFiles(second, { ".pi/agents/fresh.md": agent("tools: none") });
  await item("broken").waitFor({ state: "hidden" });
  await expect.poll(() => item("fresh").innerText()).toContain("no tools");

  model.reset();
  await item("mine").click({ modifiers: ["ControlOrMeta"] });
  await item("other").click({ modifiers: ["ControlOrMeta"] });
  await item("other").getByRole("button", { name: "Run" }).click();
  await editor.answer("Both");
  await editor.modal("Trust and Run");
  await expect
    .poll(() => model.requests.map(({ system }) => system.includes("The second folder.")).toSorted())
    .toEqual([false, true]);
  await editor.screenshot("sidebar-dark");
  await editor.theme("light");
  await item("local").click();
  await editor.screenshot("sidebar-light");
});

test("the sidebar follows the target of a link, which the editor does not watch", async () => {
  const elsewhere = tempDir({ "linked.md": agent("tools: read") });
  symlinkSync(join(elsewhere, "linked.md"), join(first, ".pi/agents/linked.md"));
  await expect.poll(() => item("linked").innerText()).toContain("reads only");
  writeFiles(elsewhere, { "linked.md": agent("tools: none") });
  await expect.poll(() => item("linked").innerText()).toContain("no tools");
});

test("the view's Run Agent button asks for an agent while a row has the focus", async () => {
  await item("local").click();
  await editor.page.locator(".pane-header").getByRole("button", { name: "Run Agent" }).click();
  expect((await editor.picks()).join()).toContain("other");
  await editor.execute("workbench.action.closeQuickOpen");
});

test("the editor's context menu attaches the selection", async () => {
  model.reset();
  await editor.openFile("a.ts");
  await editor.evaluate(
    ({ vscode }) => void (vscode.window.activeTextEditor!.selection = new vscode.Selection(1, 0, 3, 0)),
  );
  await editor.statusBar.getByText("(10 selected)").waitFor();
  await editor.page.locator(".view-line", { hasText: "two" }).locator("span").first().click({ button: "right" });
  const entry = editor.page.getByRole("menuitem", { name: "Run Agent on Selection" });
  await entry.hover();
  await editor.page.keyboard.press("Enter");
  await editor.pick("scout");
  await editor.answer("Explain");
  expect((await model.waitForRequest()).firstUser).toMatch(
    /^Explain\n\nSelected in .*a\.ts:2-3\n```typescript\ntwo\nthree\n```$/,
  );
});
