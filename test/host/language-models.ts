import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { createPiProvider } from "../../src/editor/lm/pi-provider.ts";
import type { Models } from "../../src/editor/services.ts";
import { createPi } from "../../src/pi/runtime.ts";
import { EXTENSION_ID } from "../support/editor/profile.ts";
import { api, before, home, model, repo, test } from "../support/host.ts";
import { costOf } from "../support/pi-home.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";

const { User, Assistant } = vscode.LanguageModelChatMessage;
const never = new Promise(() => {});

before(() => {
  repo.write({ "src/a.sample": "// total is here\nlet total = 1\nprint(total)\n", "other/b.sample": "b\n" });
  home.write({
    "agents/api helper.md": "---\ndescription: Knows the endpoints\ntools: read\n---\nHelp.",
    "agents/sneak.md": "---\ndescription: Tries to delegate\ntools: run_subagents\n---\nTry.",
    "agents/maker.md": "---\ndescription: Tries to author\ntools: create_subagent\n---\nTry.",
  });
});

async function piModel(id = "default") {
  const [found] = await vscode.lm.selectChatModels({ vendor: "pi", id });
  return found!;
}

async function runSubagents(input: object, token?: vscode.CancellationToken) {
  const { content } = await vscode.lm.invokeTool("run_subagents", { input, toolInvocationToken: undefined }, token);
  return (content[0] as vscode.LanguageModelTextPart).value;
}

async function scoutCalls(...calls: [string, object][]) {
  model.reset(inTurns({ toolCalls: calls.map(([name, args]) => ({ name, args })) }, "Done."));
  await api.run({ agent: "scout", task: "Look" });
  return model.requests[1]!.toolResults;
}

test("a fresh profile lists pi's default model without starting pi", async () => {
  const listed = await vscode.lm.selectChatModels({ vendor: "pi" });
  // Had pi been asked, the entry would have the model's name in place of its id.
  assert.deepEqual(
    listed.map(({ id, name }) => [id, name]),
    [["default", "main (pi's default)"]],
  );
});

test("a pi model streams, calls tools, takes their results, and is in the ledger", async () => {
  const gate = Promise.withResolvers<void>();
  model.script = inTurns({ chunks: ["Early", gate.promise, { toolCall: { name: "add", args: { a: 1 } } }] }, "Two.");
  const tools = [{ name: "add", description: "Adds", inputSchema: { type: "object" } }];
  const parts: any[] = [];
  for await (const part of (await (await piModel()).sendRequest([User("Sum?")], { tools })).stream) {
    parts.push(part);
    gate.resolve();
  }
  assert.deepEqual([parts[0].value, parts[1].name, parts[1].input], ["Early", "add", { a: 1 }]);
  assert.deepEqual([model.requests[0]!.model, model.requests[0]!.tools], ["main", ["add"]]);

  const result = new vscode.LanguageModelToolResultPart(parts[1].callId, [new vscode.LanguageModelTextPart("2")]);
  const second = await (await piModel()).sendRequest([User("Sum?"), Assistant(parts), User([result])], { tools });
  assert.deepEqual(await Array.fromAsync(second.text), ["Two."]);
  assert.deepEqual(model.requests[1]!.toolResults, ["2"]);

  const { agents } = await api.stats();
  assert.equal(agents.length, 1);
  assert.equal(agents[0]!.usage.turns, 2);
  assert.equal(agents[0]!.usage.cost!.toFixed(8), costOf(model.tally).toFixed(8));
  assert.equal((await piModel()).name, "Scripted main (pi's default)");
});

// VS Code 1.114 passes no cancellation on to a provider, so this calls the provider as the editor does.
test("a cancelled request to a pi model ends at the provider, and is still counted", async () => {
  const dist = join(vscode.extensions.getExtension(EXTENSION_ID)!.extensionPath, "dist");
  const options = { dist, storage: join(home.home, "spare"), env: process.env, extraPath: [] };
  const { spares } = createPi({ ...options, piPath: () => undefined, lookahead: () => 1, log() {} });
  const key = { cwd: repo.dir, approve: false, extensions: true };
  const models: Partial<Models> = {
    refresh: () => spares.consult(key, undefined, ({ inventory }) => inventory),
    call: (request, stream) =>
      spares.consult(key, undefined, ({ child }) => child.bridge.call("complete", request, stream)),
  };
  const spent: string[][] = [];
  const provider = createPiProvider({ models } as any, (name, { caveats }) => spent.push([name, ...caveats]));

  model.script = () => ({ chunks: ["Early", never] });
  const source = new vscode.CancellationTokenSource();
  const progress = { report: () => source.cancel() };
  await provider.provideLanguageModelChatResponse(
    { id: "default" } as any,
    [User("Go")],
    { toolMode: 1 },
    progress,
    source.token,
  );
  await model.requests[0]!.aborted;
  assert.deepEqual(spent, [["scripted/main", "at-least"]]);
  await spares.close();
});

test("a pi model reports its provider's error", async () => {
  model.script = () => ({ status: 400, message: "No such thing" });
  const { text } = await (await piModel()).sendRequest([User("Go")]);
  await assert.rejects(Array.fromAsync(text), /No such thing/);
});

test("the picker offers the models that the user opts in, if pi can reach them", async () => {
  const chosen = ["scripted/small", "gone/model"];
  await vscode.workspace.getConfiguration("subagent").update("chatModels", chosen, true);
  const listed = await vscode.lm.selectChatModels({ vendor: "pi" });
  assert.deepEqual(listed.map(({ id }) => id).toSorted(), ["default", "scripted/small"]);
  await Array.fromAsync((await (await piModel("scripted/small")).sendRequest([User("Go")])).text);
  assert.equal(model.requests[0]!.model, "small");
});

test("run_subagents leads a model to the agents", async () => {
  assert.match(await runSubagents({}), /api helper \(reads only\): Knows the endpoints[^]*implement/);
  await assert.rejects(runSubagents({ agent: "scuot", task: "Look" }), /Did you mean scout[^]*Knows the endpoints/);
  assert.equal(model.requests.length, 0);
});

test("run_subagents gives a block for each task, marks a budget stop and caps a long reply", async () => {
  const long = "word ".repeat(8000);
  model.script = ({ firstUser }) => {
    if (firstUser === "loop") return { text: "So far", ...callTool("ls", {}) };
    return firstUser === "long" ? long : { status: 400, message: "Broken" };
  };
  const tasks = [{ task: "long" }, { task: "loop", maxTurns: 2 }, { task: "fail" }];
  const text = await runSubagents({ tasks: tasks.map((task) => ({ agent: "scout", ...task })) });
  assert.deepEqual(text.match(/^## .*/gm), ["## 1. scout: ok", "## 2. scout: BUDGET STOP", "## 3. scout: failed"]);
  assert.ok(text.length < 32_000);
  assert.equal(readFileSync(/The whole reply is in (.*)\]/.exec(text)![1]!, "utf8"), long);
});

test("run_subagents is held to a model's limits, and ends with its caller", async () => {
  await assert.rejects(runSubagents({ agent: "scout", task: "Look", cwd: home.home }), /inside the workspace/);

  model.script = () => ({ chunks: [never] });
  const source = new vscode.CancellationTokenSource();
  const running = runSubagents({ agent: "scout", task: "Look" }, source.token).catch(() => undefined);
  await model.waitForRequest();
  source.cancel();
  await model.requests[0]!.aborted;
  await running;
});

test("run_subagents and create_subagent never cross into a child", async () => {
  for (const agent of ["sneak", "maker"])
    await assert.rejects(api.run({ agent, task: "Go" }), /run_subagents|create_subagent/);
  assert.equal(model.requests.length, 0);
});

test("diagnostics reports the editor's errors and warnings, errors first", async () => {
  const problem = (line: number, message: string, severity: vscode.DiagnosticSeverity) =>
    new vscode.Diagnostic(new vscode.Range(line, 0, line, 1), message, severity);
  const { Error, Warning, Hint } = vscode.DiagnosticSeverity;
  const collection = vscode.languages.createDiagnosticCollection();
  collection.set(vscode.Uri.file(repo.path("other/b.sample")), [problem(0, "unused", Warning), problem(0, "hm", Hint)]);
  // As a language server does, it checks this file only once it is opened.
  const listener = vscode.workspace.onDidOpenTextDocument(({ uri }) => {
    if (uri.path.endsWith("/a.sample")) collection.set(uri, [problem(2, "no\n  print", Error)]);
  });
  assert.deepEqual(await scoutCalls(["diagnostics", { path: "src/a.sample" }]), ["src/a.sample:3: error: no print"]);
  const [all, folder, missing] = await scoutCalls(
    ["diagnostics", {}],
    ["diagnostics", { path: "other" }],
    ["diagnostics", { path: "nope.ts" }],
  );
  assert.equal(all, "src/a.sample:3: error: no print\nother/b.sample:1: warning: unused");
  assert.equal(folder, "other/b.sample:1: warning: unused");
  assert.match(missing!, /does not exist/);
  listener.dispose();
});

test("symbols finds a definition and references, past a mention in a comment", async () => {
  const at = (uri: vscode.Uri, line: number) => new vscode.Location(uri, new vscode.Position(line, 4));
  const isTotal = (document: vscode.TextDocument, position: vscode.Position) =>
    position.line > 0 && document.getText(document.getWordRangeAtPosition(position)) === "total";
  const selector = { pattern: "**/*.sample" };
  vscode.languages.registerDefinitionProvider(selector, {
    provideDefinition: (document, position) => (isTotal(document, position) ? at(document.uri, 1) : undefined),
  });
  vscode.languages.registerReferenceProvider(selector, {
    provideReferences: (document, position) =>
      (isTotal(document, position) ? [1, 2] : []).map((line) => at(document.uri, line)),
  });
  const ask = (action: string, symbol: string): [string, object] => [
    "symbols",
    { action, path: "src/a.sample", symbol },
  ];
  const [definition, references, unknown, absent] = await scoutCalls(
    ask("definition", "total"),
    ask("references", "total"),
    ask("definition", "print"),
    ask("definition", "tot"),
  );
  assert.equal(definition, "src/a.sample:2: let total = 1");
  assert.equal(references, "src/a.sample:2: let total = 1\nsrc/a.sample:3: print(total)");
  assert.match(unknown!, /found no definition/);
  assert.match(absent!, /does not appear/);
});
