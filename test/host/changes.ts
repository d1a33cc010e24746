import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { numbered } from "../support/changes.ts";
import { api, model, repo, test } from "../support/host.ts";
import { callTool } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

async function open(name: string, text = numbered()) {
  repo.commit(`Add ${name}`, { [name]: text });
  return (await vscode.window.showTextDocument(vscode.Uri.file(repo.path(name)), { preview: false })).document;
}

async function type(document: vscode.TextDocument, line: number, text: string) {
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, document.lineAt(line - 1).range, text);
  assert.ok(await vscode.workspace.applyEdit(edit));
}

/** Runs a worker that makes one call. `meanwhile` comes just before that. */
async function work(call: ReturnType<typeof callTool>, meanwhile?: () => unknown) {
  model.reset(async ({ index }) => (index === 0 ? (await meanwhile?.(), call) : "Done."));
  return (await api.run({ agent: "worker", task: "Go" })).results[0]!;
}

const edit = (path: string, oldText: string, newText: string) =>
  callTool("edit", { path, edits: [{ oldText, newText }] });
const undo = () => vscode.commands.executeCommand("subagent.undoLastRun");

test("modified files are saved before a run, unless the setting is off", async () => {
  const document = await open("saved");
  const settings = vscode.workspace.getConfiguration("subagent");
  await type(document, 1, "typed");
  await settings.update("saveBeforeRun", false, true);
  await api.run({ agent: "scout", task: "Look" });
  assert.equal(repo.read("saved"), numbered());
  await settings.update("saveBeforeRun", undefined, true);
  model.reset(() => repo.read("saved"));
  assert.match((await api.run({ agent: "scout", task: "Look" })).results[0]!.output, /^typed/);
});

test("typing while an agent edits loses neither side, and saving then just works", async () => {
  const document = await open("typed", numbered({}, "\r\n"));
  await work(edit("typed", "9", "the agent's"), () => type(document, 1, "typed"));
  const both = numbered({ 1: "typed", 9: "the agent's" }, "\r\n");
  assert.equal(document.getText(), both);
  assert.ok(await document.save());
  assert.equal(repo.read("typed"), both);

  await type(document, 2, "unsaved");
  await undo();
  assert.equal(repo.read("typed"), numbered({ 1: "typed", 2: "unsaved" }, "\r\n"));
  await vscode.commands.executeCommand("subagent.redoLastRun");
  await until(() => document.getText() === both.replace("2", "unsaved"), "the document to reload");
});

test("typing on the line that a command changes shows both versions", async () => {
  const document = await open("same", "a\nlast");
  await work(callTool("bash", { command: "printf 'a\\nagent' > same" }), () => type(document, 2, "typed"));
  assert.equal(document.getText(), "a\n<<<<<<< Yours\ntyped\n=======\nagent\n>>>>>>> Agent's");
  assert.ok(await document.save());
});

test("what the user saves or deletes in the editor during a command is not the agent's", async () => {
  const document = await open("during");
  repo.commit("Add one to delete", { doomed: "d" });
  const command = "touch made; until [ -e .git/go ]; do sleep 0.02; done";
  const running = work(callTool("bash", { command }));
  await until(() => existsSync(repo.path("made")), "the command to start");
  await type(document, 1, "mine");
  assert.ok(await document.save());
  const deletion = new vscode.WorkspaceEdit();
  deletion.deleteFile(vscode.Uri.file(repo.path("doomed")));
  assert.ok(await vscode.workspace.applyEdit(deletion));
  repo.write({ ".git/go": "" });
  assert.deepEqual((await running).changes, ["made"]);
});

test("an undo that conflicts overwrites nothing and opens the two versions", async () => {
  await open("clash");
  await work(edit("clash", "5", "agent"));
  repo.write({ clash: numbered({ 5: "agent, improved" }) });
  await undo();
  assert.equal(repo.read("clash"), numbered({ 5: "agent, improved" }));
  const { original, modified } = await until(() => {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    return input instanceof vscode.TabInputTextDiff && input;
  }, "the diff");
  assert.equal((await vscode.workspace.openTextDocument(original)).getText(), numbered());
  assert.equal(modified.fsPath, repo.path("clash"));
});
