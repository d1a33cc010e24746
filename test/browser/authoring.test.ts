import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { ROOT } from "../../scripts/paths.ts";
import { openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const EXAMPLES = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/agents");

let editor, model, repo, userAgents;

beforeAll(async () => {
  model = await startScriptedModel();
  repo = createRepo({ "a.ts": "// TODO\n" });
  const home = createPiHome(model);
  userAgents = join(home.agentDir, "agents");
  mkdirSync(userAgents);
  for (const name of readdirSync(EXAMPLES)) symlinkSync(join(EXAMPLES, name), join(userAgents, name));
  editor = await openEditor({ folder: repo.dir, home, settings: { "files.autoSave": "off" } });
});
beforeEach(() => model.reset(() => "Done."));
afterAll(async () => {
  await editor?.close();
  await model?.close();
});

const run = (agent) => editor.evaluate(async ({ api }, name) => (await api()).run({ agent: name, task: "Go" }), agent);
const textOnScreen = () => editor.evaluate(({ vscode }) => vscode.window.activeTextEditor?.document.getText());

async function expectToBeAsked(agent) {
  const refused = expect(run(agent)).rejects.toThrow("not approved");
  await editor.modal("Cancel");
  await refused;
}

async function typeAtEndOf(line, text) {
  await editor.evaluate(async ({ vscode }, index) => {
    const { end } = vscode.window.activeTextEditor.document.lineAt(index).range;
    vscode.window.activeTextEditor.selection = new vscode.Selection(end, end);
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  }, line - 1);
  await editor.page.keyboard.type(text);
  await editor.page.keyboard.press("Escape");
}

test("with pi's example agents linked in and no Claude login, one choice leads to a finished implement", async () => {
  await editor.command("Subagent: Run Workflow");
  await editor.pick(/^implement$/);
  await editor.answer("Remove the TODO");
  await editor.pick("Straight through");
  expect(await editor.notification(/claude-haiku/)).toContain("not one that you can reach");
  expect(model.requests).toEqual([]);
  await editor.notification(/claude-haiku/, "Use My Default Model for All 4");

  const finished = () =>
    editor.evaluate(async ({ api }) =>
      (await (await api()).stats()).agents
        .filter(({ ok }) => ok)
        .map(({ agent }) => agent)
        .sort(),
    );
  await expect.poll(finished).toEqual(["planner", "scout", "worker"]);
  expect(model.requests.map((request) => request.model)).toEqual(["main", "main", "main"]);
  expect(model.requests[0].system).toContain(
    readFileSync(join(EXAMPLES, "scout.md"), "utf8").trim().split("\n").at(-1),
  );
});

test("a user creates an agent, fixes an underlined mistake and runs it, and is never asked to approve it", async () => {
  await editor.execute("workbench.action.closeAllEditors");
  await editor.command("Subagent: New Agent");
  await editor.pick("Blank");
  await editor.pick("Project");
  await editor.answer("todo hunter", "name");
  await expect.poll(textOnScreen).toMatch(/name: todo hunter\n.*\ntools: read, grep, find, ls\n/);

  await typeAtEndOf(4, ", bsah");
  await editor.page.locator(".squiggly-warning").waitFor();
  // The editor drops a request for fixes if its own, after new underlines, follows at once. Suggestions may open late too.
  await until(async () => {
    await editor.page.keyboard.press("Escape");
    await editor.page.keyboard.press("ControlOrMeta+.");
    await editor.page.locator(".action-widget").getByText('Change to "bash"').waitFor({ timeout: 3000 });
    return true;
  }, "the quick fix");
  await editor.page.keyboard.press("Enter");
  await editor.page.locator(".squiggly-warning").waitFor({ state: "detached" });

  await editor.page.locator(".codelens-decoration").getByText("Run Agent").click();
  await editor.answer("Find the TODOs");
  const request = await model.waitForRequest(() => true);
  expect(request).toMatchObject({ firstUser: "Find the TODOs", tools: ["read", "grep", "find", "ls", "bash"] });
});

test("approval does not follow an automatic save, nor text that came from outside", async () => {
  const path = ".pi/agents/todo hunter.md";
  const saveByHand = () => editor.execute("workbench.action.files.save");
  await editor.openFile(path);
  await editor.setting("files.autoSave", "afterDelay");
  await typeAtEndOf(3, " first");
  await expect.poll(() => repo.read(path)).toContain(" first");
  await expectToBeAsked("todo hunter");
  await editor.setting("files.autoSave", "off");
  await saveByHand();
  expect((await run("todo hunter")).results[0].status).toBe("ok");

  repo.write({ [path]: repo.read(path).replace("bash", "bash, write") });
  // The editor may take a change that comes so soon after its own save for that save.
  await editor.execute("workbench.action.files.revert");
  await expect.poll(textOnScreen).toContain("write");
  await typeAtEndOf(3, " second");
  await saveByHand();
  expect(repo.read(path)).toContain(" second");
  await expectToBeAsked("todo hunter");
});

test("a duplicate needs no approval until that is revoked, and Delete confirms", async () => {
  await editor.sidebar();
  await editor.treeItem(/^planner/).click({ button: "right" });
  await editor.page.getByRole("menuitem", { name: "Duplicate Agent" }).hover();
  await editor.page.keyboard.press("Enter");
  await editor.pick("Project");
  await editor.answer("mine", "name");
  await expect.poll(textOnScreen).toContain("name: mine");

  const choosing = editor.execute("subagent.setModel", { name: "mine" });
  await editor.pick("Choose a Model");
  await editor.pick("scripted/small");
  await choosing;
  expect((await run("mine")).results[0].model).toBe("scripted/small");
  expect(repo.read(".pi/agents/mine.md")).toContain("model: claude");

  await editor.execute("subagent.revokeApproval", { name: "mine" });
  await expectToBeAsked("mine");

  const deleting = editor.execute("subagent.deleteAgent", { name: "mine" });
  await editor.modal("Move to Trash");
  // A remote machine has none.
  await editor.modal("Delete Permanently");
  await deleting;
  expect(existsSync(repo.path(".pi/agents/mine.md"))).toBe(false);
});

test("editing a link offers a copy, and deleting one leaves what it leads to", async () => {
  const editing = editor.execute("subagent.editAgent", { name: "scout" });
  await editor.modal("Edit a Copy");
  expect(lstatSync(await editing).isFile()).toBe(true);
  expect(await textOnScreen()).toBe(readFileSync(join(EXAMPLES, "scout.md"), "utf8"));

  const deleting = editor.execute("subagent.deleteAgent", { name: "worker" });
  await editor.modal("Remove Link");
  await deleting;
  expect(readdirSync(userAgents)).not.toContain("worker.md");
  expect(readdirSync(EXAMPLES)).toContain("worker.md");
});
