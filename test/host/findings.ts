import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { writeFiles } from "../support/files.ts";
import { api, home, model, repo, test } from "../support/host.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const VALUES = Array.from({ length: 40 }, (_, n) => `const value${n + 1} = compute(${n + 1});\n`).join("");

/** Problems under a folder, as `path:line message`. */
function problems(folder: string): string[] {
  return vscode.languages.getDiagnostics().flatMap(([uri, all]) => {
    const path = vscode.workspace.asRelativePath(uri);
    const ours = all.filter(({ source }) => source === "Subagents" && path.startsWith(folder));
    return ours.map(({ range, message }) => `${path}:${range.start.line + 1} ${message}`);
  });
}

async function shows(folder: string, ...expected: string[]): Promise<void> {
  await until(() => problems(folder).join() === expected.join(), `${expected.join()} in Problems`).catch(() =>
    assert.deepEqual(problems(folder), expected),
  );
}

async function review(report: string, agent = "reviewer") {
  model.reset(() => report);
  return (await api.run({ agent, task: "Look" })).results[0]!;
}

const idOf = (path: string) => vscode.languages.getDiagnostics(vscode.Uri.file(repo.path(path)))[0]!.code;

test("a result has references and findings, on the quoted line of the file that the run read", async () => {
  repo.write({ "api/a/mod.txt": VALUES, "api/b/mod.txt": VALUES });
  const report =
    "## Files Reviewed\n- `api/gone.txt`\n## Critical\n- `mod.txt:3` - wrong\n  `const value7 = compute(7);`\n## Suggestions\n- `mod.txt:99` - far";
  model.reset(inTurns(callTool("read", { path: "api/b/mod.txt" }), report));
  const [result] = (await api.run({ agent: "reviewer", task: "Look" })).results;

  assert.deepEqual(result!.references, [
    { path: "api/b/mod.txt", line: 7 },
    { path: "api/b/mod.txt", line: 99 },
  ]);
  assert.deepEqual(result!.findings[0], { path: "api/b/mod.txt", line: 7, severity: "critical", message: "wrong" });
  assert.deepEqual(problems("api"), ["api/b/mod.txt:7 wrong", "api/b/mod.txt:40 far (unconfirmed)"]);
  const levels = vscode.languages
    .getDiagnostics(vscode.Uri.file(repo.path("api/b/mod.txt")))
    .map(({ severity }) => severity);
  assert.deepEqual(levels, [vscode.DiagnosticSeverity.Error, vscode.DiagnosticSeverity.Information]);
});

test("a scout's references are no findings, and it is told of none", async () => {
  repo.write({ "scouted/a.txt": VALUES });
  const result = await review("## Files Retrieved\n1. `scouted/a.txt` (lines 1-5) - values", "scout");
  assert.deepEqual([result.references, result.findings], [[{ path: "scouted/a.txt", line: 1, endLine: 5 }], []]);
  assert.equal(model.requests[0]!.firstUser, "Look");
});

test("a finding follows changes on disk and renames, goes outdated, and comes back with its code", async () => {
  // Unlike the other cases' files, which would look like this one under a new name.
  const code = VALUES.replaceAll("value", "other");
  repo.write({ "disk/a.txt": code });
  await review("## Warnings\n- `disk/a.txt:10` - wrong");
  repo.write({ "disk/a.txt": `// one\n// two\n${code}` });
  await shows("disk", "disk/a.txt:12 wrong");
  renameSync(repo.path("disk/a.txt"), repo.path("disk/b.txt"));
  await shows("disk", "disk/b.txt:12 wrong");
  renameSync(repo.path("disk"), repo.path("disk2"));
  await shows("disk", "disk2/b.txt:12 wrong");

  const edit = new vscode.WorkspaceEdit();
  edit.renameFile(vscode.Uri.file(repo.path("disk2")), vscode.Uri.file(repo.path("disk3")));
  await vscode.workspace.applyEdit(edit);
  await shows("disk", "disk3/b.txt:12 wrong");
  await vscode.window.showTextDocument(vscode.Uri.file(repo.path("disk3/b.txt")));
  repo.write({ "disk3/b.txt": code.replace("compute(10)", "mended()") });
  await shows("disk");
  repo.write({ "disk3/b.txt": code });
  await shows("disk", "disk3/b.txt:10 wrong");
  repo.write({ "disk3/b.txt": null });
  await shows("disk");
});

test("a finding follows a rename whose new name is heard of seconds after the old one went", async () => {
  const code = VALUES.replaceAll("value", "late");
  repo.write({ "late/a.txt": code });
  await review("## Warnings\n- `late/a.txt:10` - wrong");
  repo.write({ "late/a.txt": null });
  await shows("late");
  await sleep(1500);
  repo.write({ "late/b.txt": code });
  await shows("late", "late/b.txt:10 wrong");
});

test("typing is followed among identical lines, and so is a revert", async () => {
  repo.write({ "typed/a.txt": `top\n${"same();\n".repeat(9)}` });
  await review("## Warnings\n- `typed/a.txt:5` - wrong");
  const editor = await vscode.window.showTextDocument(vscode.Uri.file(repo.path("typed/a.txt")));
  await editor.edit((edit) => edit.insert(new vscode.Position(0, 0), "new\n"));
  await shows("typed", "typed/a.txt:6 wrong");
  await vscode.commands.executeCommand("workbench.action.files.revert");
  await shows("typed", "typed/a.txt:5 wrong");
  await editor.edit((edit) => edit.insert(new vscode.Position(2, 0), "same();\nsame();\n"));
  await shows("typed", "typed/a.txt:7 wrong");
  await editor.document.save();
});

test("a dismissal holds through a later review, which is told of it, until it is undone", async () => {
  repo.write({ "again/a.txt": VALUES });
  await review("## Warnings\n- `again/a.txt:5` - total ignores tax");
  const id = idOf("again/a.txt");
  await vscode.commands.executeCommand("subagent.dismissFinding", id);
  await review("## Warnings\n- `again/a.txt:5` - the total does not include tax\n- `again/a.txt:5` - it can overflow");
  assert.match(model.requests[0]!.firstUser, /dismissed.*again\/a\.txt:5.*total ignores tax/s);
  assert.deepEqual(problems("again"), ["again/a.txt:5 it can overflow"]);
  await vscode.commands.executeCommand("subagent.restoreFinding", id);
  assert.deepEqual(problems("again"), ["again/a.txt:5 total ignores tax", "again/a.txt:5 it can overflow"]);
});

test("a reviewer hears of findings as the step before it has left them", async () => {
  repo.write({ "chained/a.txt": VALUES });
  await review("## Warnings\n- `chained/a.txt:5` - off by one\n- `chained/a.txt:9` - it can overflow");
  const content = `// New.\n${VALUES.replace("compute(5)", "mended()")}`;
  const worker = inTurns(callTool("write", { path: "chained/a.txt", content }), "Mended.");
  model.reset((request) => (request.system.includes("You are the worker") ? worker(request) : "Fine."));
  await api.run({
    chain: [
      { agent: "worker", task: "Mend" },
      { agent: "reviewer", task: "Look" },
    ],
  });
  assert.deepEqual(model.requests.at(-1)!.firstUser.match(/`chained.*/g), [
    "`chained/a.txt:10` (warning) - it can overflow",
  ]);
});

test("only a whole review of its file makes a finding no longer reported", async () => {
  repo.write({ "quiet/a.txt": VALUES, "quiet/b.txt": VALUES });
  await review("## Warnings\n- `quiet/a.txt:5` - wrong");
  await review("## Files Reviewed\n- `quiet/b.txt`");
  model.reset(() => ({ text: "## Files Reviewed\n- `quiet/a.txt`", finish: "length" }));
  await api.run({ agent: "reviewer", task: "Look" });
  assert.deepEqual(problems("quiet"), ["quiet/a.txt:5 wrong"]);
  await review("## Files Reviewed\n- `quiet/a.txt`");
  assert.deepEqual(problems("quiet"), ["quiet/a.txt:5 wrong (no longer reported)"]);
});

test("of a very long report, the result has every finding and the editor the first 500", async () => {
  repo.write({ "long/a.txt": VALUES });
  const items = Array.from({ length: 600 }, (_, n) => `- \`long/a.txt:${(n % 40) + 1}\` - fault ${n}`);
  const { findings } = await review(`## Warnings\n${items.join("\n")}`);
  assert.equal(findings.length, 600);
  await until(() => problems("long").length === 500, "500 problems");
});

test("a run nested in a worktree names the workspace's files, not the worktree's", async () => {
  repo.write({
    "nested/a.txt": VALUES,
  });
  writeFiles(home.agentDir, {
    "agents/boss.md": "---\ndescription: Delegates\nallowSubagents: true\n---\nYou are the boss.\n",
  });
  repo.commit("Nested");
  const boss = inTurns(callTool("task", { agent: "reviewer", task: "Look" }), "Done.");
  model.reset((request) => {
    if (request.system.includes("You are the boss")) return boss(request);
    const [, worktree] = /You work in (.*?), a private checkout/.exec(request.firstUser)!;
    assert.notEqual(worktree, repo.dir);
    return `## Warnings\n- \`${worktree}/nested/a.txt:5\` - wrong\n- \`nested/a.txt:9\` - slow`;
  });
  const [result] = (await api.run({ agent: "boss", task: "Go", isolation: "worktree" })).results;
  assert.deepEqual(result!.children[0]!.references, [
    { path: "nested/a.txt", line: 5 },
    { path: "nested/a.txt", line: 9 },
  ]);
  await shows("nested", "nested/a.txt:5 wrong", "nested/a.txt:9 slow");
});
