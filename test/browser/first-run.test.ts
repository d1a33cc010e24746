import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { tempDir } from "../support/files.ts";
import { scriptedProvider } from "../support/pi-home.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel(
    inTurns(callTool("find", { pattern: "*.txt" }), callTool("grep", { pattern: "needle" }), "Done."),
  );
  // No ripgrep or fd either: the editor's own ripgrep has to serve.
  editor = await openEditor({
    env: { PATH: "/usr/bin:/bin" },
    settings: { "terminal.integrated.gpuAcceleration": "off" },
  });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

/** The editor shows no more than three in 800 ms. */
async function clearNotifications() {
  await editor.execute("notifications.clearAll");
  await editor.page.waitForTimeout(800);
}

test("with no pi, no login and no folder, every dead end leads somewhere", async () => {
  await editor.sidebar();
  await editor.treeItem("Open a folder").waitFor();
  await editor.treeItem("scout").waitFor();
  await editor.command("Subagent: Run Agent");
  expect(await editor.notification("Open a folder first")).toContain("Open Folder");

  for (const [command, message, button, next] of [
    ["Run Again", "no stored runs", "Run Agent", "Open a folder first"],
    ["Fix Findings", "no open findings", "Review Changes", "Open a folder to review"],
  ]) {
    await clearNotifications();
    await editor.command(`Subagent: ${command}`);
    await editor.notification(message!, button);
    await editor.notification(next!);
  }
  await clearNotifications();
  await editor.execute("workbench.view.explorer");
  await editor.command("Subagent: Continue Run");
  await editor.notification("no run to continue", "Show Runs");
  await editor.page.getByText("Runs are listed here").waitFor();

  await clearNotifications();
  await editor.command("Subagent: Select Model");
  await editor.notification("not logged in", "Log In to pi");
  await expect.poll(() => editor.page.locator(".xterm-rows").innerText()).toMatch(/Select authentication method/i);
  await editor.treeItem("Log in to pi").waitFor();
  await editor.screenshot("first-run");
});

test("the walkthrough opens", async () => {
  await editor.treeItem("Built-in").click();
  await editor.treeItem("Get started").click();
  await editor.page.getByText("Run the scout").first().waitFor();
  expect(await editor.page.locator(".tab.active").innerText()).not.toContain("VS Code");
  await editor.screenshot("walkthrough");
});

test("after a login, a model can be chosen and an agent searches a folder that is no repository", async () => {
  editor.home.write({ "models.json": { providers: { scripted: scriptedProvider(model.url) } } });
  await editor.command("Subagent: Select Model");
  await editor.pick("scripted/small");
  await expect
    .poll(() => editor.evaluate(({ vscode }) => vscode.workspace.getConfiguration().inspect("subagent.defaultModel")))
    .toMatchObject({ globalValue: "scripted/small" });

  const cwd = tempDir({ "deep/a.txt": "needle\n", "b.md": "hay\n" });
  const { results } = await editor.execute("subagent.run", { agent: "scout", task: "Look", cwd });

  expect(results).toMatchObject([{ status: "ok", model: "scripted/small" }]);
  expect(model.requests.flatMap(({ toolResults }) => toolResults)).toEqual([
    "deep/a.txt",
    expect.stringContaining("deep/a.txt:1"),
  ]);
});

test("Check Setup names what is in use, and no secret", async () => {
  await editor.execute("subagent.checkSetup");
  const report = await editor.evaluate(({ vscode }) => vscode.window.activeTextEditor!.document.getText());
  expect(report).toMatch(
    /pi 1\.11\.0, packaged.*Node: the editor's own, v\d+.*Default: scripted\/small.*ripgrep: .*rg.*fd: .*Folders read/s,
  );
  expect(report).not.toContain("not-a-secret");
  await editor.screenshot("check-setup");
});
