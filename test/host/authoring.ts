import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { api, home, model, repo, test } from "../support/host.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const { executeCommand } = vscode.commands;
const agent = (keys) => `---\ndescription: d\n${keys}\n---\nDo it.\n`;

async function open(path, text) {
  repo.write({ [path]: text });
  return (await vscode.window.showTextDocument(vscode.Uri.file(repo.path(path)), { preview: false })).document;
}

async function replace(document, from, to) {
  const at = document.getText().indexOf(from);
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(document.positionAt(at), document.positionAt(at + from.length)), to);
  assert.ok(await vscode.workspace.applyEdit(edit));
}

const problemsOf = (document) =>
  vscode.languages.getDiagnostics(document.uri).filter(({ source }) => source === "agent file");
const underlined = (document, count) =>
  until(() => problemsOf(document).length === count && problemsOf(document), `${count} problems`);
const after = (document, text) => document.positionAt(document.getText().indexOf(text) + text.length);

async function applyFixes(document, count) {
  for (const { range } of (await underlined(document, count)).toReversed()) {
    // The editor drops a request when another provider, such as Markdown's, registers meanwhile.
    const fix = await until(
      async () => {
        const actions = await executeCommand("vscode.executeCodeActionProvider", document.uri, range, "quickfix");
        return actions.find(({ isPreferred }) => isPreferred);
      },
      `a fix for ${document.getText(range)}`,
    );
    await vscode.workspace.applyEdit(fix.edit);
  }
  await underlined(document, 0);
}

async function completions(document, text) {
  const { items } = await executeCommand("vscode.executeCompletionItemProvider", document.uri, after(document, text));
  const ours = [vscode.CompletionItemKind.Property, vscode.CompletionItemKind.Value];
  return items.filter(({ kind }) => ours.includes(kind)).map(({ label }) => label);
}

async function hover(document, text) {
  const hovers = await executeCommand("vscode.executeHoverProvider", document.uri, after(document, text));
  return hovers.flatMap(({ contents }) => contents.map(({ value }) => value.replaceAll("&nbsp;", " "))).join();
}

const create = (input) =>
  vscode.lm.invokeTool("create_subagent", {
    input: { name: "hunter", description: "Hunts", instructions: "Hunt TODOs.", ...input },
    toolInvocationToken: undefined,
  });

test("near misses are underlined where they stand, and their quick fixes mend the file", async () => {
  const document = await open(
    ".pi/agents/slips.md",
    "---\nname: slips\ntool: read\nexcludeTools: edit, bsah\nthinking: hihg\n---\n",
  );
  const problems = await underlined(document, 4);
  assert.deepEqual(
    problems.map(({ range }) => [range.start.line, document.getText(range)]),
    [
      [0, "---"],
      [2, "tool"],
      [3, "bsah"],
      [4, "hihg"],
    ],
  );
  await applyFixes(document, 4);
  assert.match(
    document.getText(),
    /^---\ndescription: .+\nname: slips\ntools: read\nexcludeTools: edit, bash\nthinking: high\n/,
  );
  await replace(document, "high", '"high');
  assert.match((await underlined(document, 1))[0].message, /quote/);
  await executeCommand("workbench.action.revertAndCloseActiveEditor");
});

test("a prompt without frontmatter is told why it is no agent, and a README is left in peace", async () => {
  const readme = await open(".pi/agents/README.md", "About these.\n");
  const document = await open(".pi/agents/bare.md", "Do it.\n");
  await applyFixes(document, 1);
  assert.match(document.getText(), /^---\ndescription: .+\n---\n\nDo it/);
  assert.deepEqual(problemsOf(readme), []);
  await executeCommand("workbench.action.revertAndCloseActiveEditor");
});

test("completion and hover know keys, tools and reachable models", async () => {
  const document = await open(".pi/agents/help.md", agent("ma\nallowed-tools: Glob, \nthinking: \nmodel: smal"));
  const keys = await completions(document, "\nma");
  assert.ok(keys.includes("maxTurns") && !keys.includes("tools") && !keys.includes("description"));
  assert.ok((await completions(document, "Glob, ")).includes("git"));
  assert.ok((await completions(document, "thinking: ")).includes("xhigh"));
  assert.ok((await completions(document, "model: ")).includes("scripted/small"));
  assert.deepEqual(await completions(document, "Do "), []);
  assert.match(await hover(document, "allowed"), /only tools/);
  assert.match(await hover(document, "Gl"), /`find`/);
  assert.match(await hover(document, "model: sm"), /scripted\/small: Scripted small/);
});

test("a model out of reach and a name that is taken are underlined", async () => {
  const document = await open(".pi/agents/later.md", agent("name: help\nmodel: scripted/smoll"));
  await completions(document, "model: ");
  assert.deepEqual(
    (await underlined(document, 2)).map(({ message }) => message),
    [
      'The name "help" is already taken by help.md in this folder.',
      'model: you cannot reach "scripted/smoll". Did you mean scripted/small?',
    ],
  );
});

test("a workflow gets help with its steps, and a Run lens once it is sound", async () => {
  const document = await open(
    ".pi/chains/flow.chain.md",
    "---\ndescription: d\n---\n## scuot\npause: true\n\n{previous}\n",
  );
  const lenses = async () =>
    (await executeCommand("vscode.executeCodeLensProvider", document.uri)).map(({ command }) => command.title);
  assert.deepEqual(await lenses(), []);
  await applyFixes(document, 2);
  assert.match(document.getText(), /## scout\npause: true\n\n\{task\}/);
  assert.deepEqual(await lenses(), ["$(play)\u00a0Run Workflow"]);
  assert.ok((await completions(document, "## ")).includes("planner"));
  assert.ok((await completions(document, "scout\npa")).includes("parallel"));
  assert.deepEqual(await completions(document, "\n{"), ["task", "previous", "diff"]);
  await executeCommand("workbench.action.revertAndCloseActiveEditor");
});

test("editing a built-in makes a user copy, once", async () => {
  const copy = join(home.agentDir, "agents", "planner.md");
  assert.equal(await executeCommand("subagent.editAgent", { name: "planner" }), copy);
  const planners = (await api.agents()).filter(({ name }) => name === "planner");
  const builtin = planners.find(({ source }) => source === "builtin");
  assert.equal(readFileSync(copy, "utf8"), readFileSync(builtin.file, "utf8"));
  home.write({ "agents/planner.md": agent("tools: ls") });
  await executeCommand("subagent.editAgent", { definition: { ...builtin, kind: "agent" } });
  assert.equal(readFileSync(copy, "utf8"), agent("tools: ls"));
  assert.equal(vscode.window.activeTextEditor.document.uri.fsPath, copy);
});

test("create_subagent checks tools and model against real pi, and its agent still needs approval", async () => {
  await assert.rejects(create({ tools: ["read", "teleport"] }), /no tool teleport/);
  await assert.rejects(create({ model: "claude-sonnet-4-5" }), /not one that you can reach/);
  assert.ok(!existsSync(repo.path(".pi/agents/hunter.md")));
  await create({ tools: ["read", "git"], model: "small" });
  // The test host refuses to show a modal.
  await assert.rejects(api.run({ agent: "hunter", task: "Go" }), /dialog/i);
  assert.equal(model.requests.length, 0);
});

test("isolation in an agent's file keeps its edits out of the workspace", async () => {
  repo.commit("Start", { "a.txt": "old\n" });
  home.write({ "agents/apart.md": agent("tools: write\nisolation: worktree") });
  model.script = inTurns(callTool("write", { path: "b.txt", content: "new\n" }), "Done.");
  const { results } = await api.run({ agent: "apart", task: "Go" });
  assert.deepEqual([results[0].status, results[0].changes], ["ok", ["b.txt"]]);
  assert.ok(!existsSync(repo.path("b.txt")));
});

test("pi's settings apply at once, the editor's beat them, and the repository's only tighten", async () => {
  const configuration = vscode.workspace.getConfiguration("subagent");
  const turns = async () => (await api.run({ agent: "mine", task: "Go" })).results[0].budget?.limit;
  model.script = inTurns(...Array.from({ length: 9 }, () => callTool("ls", {})));
  repo.write({ ".pi/settings.json": { subagents: { allowUserScopeCreation: true, defaultMaxTurns: 9 } } });
  await assert.rejects(create({ scope: "user" }), /allowUserScopeCreation/);

  home.logIn(model, { subagents: { allowUserScopeCreation: true, defaultMaxTurns: 4 } });
  await create({ name: "mine", scope: "user", tools: ["ls"] });
  assert.equal(await turns(), 4);
  await configuration.update("defaultMaxTurns", 3, vscode.ConfigurationTarget.Global);
  await configuration.update("defaultMaxTurns", 8, vscode.ConfigurationTarget.Workspace);
  assert.equal(await turns(), 3);
  repo.write({ ".pi/settings.json": Buffer.from('\ufeff{"subagents": {"defaultMaxTurns": 2}}', "utf16le") });
  assert.equal(await turns(), 2);
});
