import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listCheckouts } from "../../src/changes/checkout.ts";
import { createChanges, numbered, treeOf } from "../support/changes.ts";
import { agent, createRig, type RigOptions } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";

const bash = (command: string) => callTool("bash", { command });
const write = (path: string, content: string) => callTool("write", { path, content });
const edit = (path: string, oldText: string, newText: string) =>
  callTool("edit", { path, edits: [{ oldText, newText }] });

async function recorded(folder: string, options: RigOptions) {
  const rig = await createRig({ ...options, folder });
  const parts = createChanges(folder, rig.storage, rig.store);
  rig.hooks.push(parts.changes.hooks);
  return { ...rig, ...parts };
}

test("edit, write and the shell are undone after a reload, a commit and gc, with git's own state untouched", async () => {
  const repo = createRepo({
    ".gitignore": ".env\n*.log\n",
    "src/a.txt": numbered({}, "\r\n"),
    old: "old\n",
    stashed: "s\n",
  });
  repo.write({ stashed: "in the stash\n" });
  repo.git("stash");
  repo.write({ ".env": "KEY=mine\n", "src/a.txt": numbered({ 1: "before" }, "\r\n"), staged: "s\n" });
  repo.git("add", "staged");
  const marks = tempDir();
  for (const hook of ["pre-commit", "post-checkout", "post-index-change", "reference-transaction"]) {
    repo.write({ [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch ${marks}/${hook}\nexit 1\n` });
    chmodSync(repo.path(`.git/hooks/${hook}`), 0o755);
  }
  repo.git("config", "commit.gpgSign", "true");
  repo.git("config", "gpg.program", "/missing/gpg");
  const dotGit = treeOf(repo.path(".git"));
  const turns = inTurns(
    edit("src/a.txt", "5", "agent"),
    write(".env", "KEY=agent\n"),
    bash("rm old; echo n | tee new x.log"),
    "Done.",
  );
  const rig = await recorded(repo.dir, {
    script: (request) => {
      if (request.index === 0) expect(readdirSync(rig.storage)).not.toContain("recording");
      if (request.index === 2) repo.write({ "src/a.txt": repo.read("src/a.txt").replace("4", "during") });
      return turns(request);
    },
  });
  const [result] = await rig.run({ agent: "worker", task: "Go" });
  expect(result).toMatchObject({ status: "ok", changes: [".env", "new", "old", "src/a.txt"] });
  expect(rig.latest().runs[0]!.changes).toMatchObject({
    total: { files: 4, added: 3, removed: 3 },
    files: [{ shell: false }, { kind: "added", shell: true }, { kind: "deleted" }, { kind: "modified", shell: false }],
  });
  expect([treeOf(repo.path(".git")), readdirSync(marks)]).toEqual([dotGit, []]);

  repo.write({ "src/a.txt": repo.read("src/a.txt").replace("9", "after") });
  expect(() => repo.commit("Blocked")).toThrow();
  repo.git("-c", "core.hooksPath=none", "commit", "-am", "All", "--amend", "--no-gpg-sign");
  repo.write({ ".git/hooks": null });
  repo.git("reflog", "expire", "--expire=now", "--all");
  repo.git("gc", "--quiet", "--prune=now");
  const committed = treeOf(repo.path(".git"));
  const reloaded = createChanges(repo.dir, rig.storage);
  await reloaded.undo((await reloaded.changes.latest())!);
  expect(repo.read("src/a.txt")).toBe(numbered({ 1: "before", 4: "during", 9: "after" }, "\r\n"));
  expect([repo.read(".env"), repo.read("old"), existsSync(repo.path("new"))]).toEqual(["KEY=mine\n", "old\n", false]);
  expect(treeOf(repo.path(".git"))).toEqual(committed);
});

test("outside git, write is tracked and the card says that the shell is not; a reader records nothing", async () => {
  const rig = await recorded(tempDir({ a: "a\n" }), { script: () => "Read." });
  await rig.run({ agent: "scout", task: "Look" });
  expect(Object.keys(treeOf(rig.storage)).filter((name) => /recording|changes/.test(name))).toEqual([]);
  rig.model.reset(inTurns(write("a", "b\n"), bash("touch c"), "Done."));
  expect((await rig.run({ agent: "worker", task: "Go" }))[0]!.changes).toEqual(["a"]);
  expect(rig.latest().runs[0]!.changes!.notes).toEqual([expect.stringContaining("shell changes are not recorded")]);
});

test("a write over a file that changed since it was read is refused until it is read again", async () => {
  const repo = createRepo({ f: "old\n" });
  const read = callTool("read", { path: "f" });
  const turns = inTurns(read, write("f", "stale\n"), read, write("f", "mine\nagent\n"), "Done.");
  const seen: string[] = [];
  const rig = await recorded(repo.dir, {
    script: (request) => {
      if (request.index === 1) repo.write({ f: "mine\n" });
      seen.push(repo.read("f"));
      return turns(request);
    },
  });
  await rig.run({ agent: "worker", task: "Go" });
  expect(JSON.stringify(rig.model.requests[2]!.toolResults)).toContain("Read it again");
  expect(seen).toEqual(["old\n", "mine\n", "mine\n", "mine\n", "mine\nagent\n"]);
  await rig.undo(rig.latest().id);
  expect(repo.read("f")).toBe("mine\n");
});

test("a change made while two runs have a command going is the dispatch's", async () => {
  const repo = createRepo();
  const gate = tempDir();
  const meet = (name: string) =>
    `touch ${gate}/\${me}${name}; until [ -e ${gate}/a${name} -a -e ${gate}/b${name} ]; do sleep 0.02; done`;
  const rig = await recorded(repo.dir, {
    script: (request) => {
      const me = request.firstUser;
      return inTurns(
        write(`own-${me}`, "x"),
        bash(`me=${me}; ${meet("1")}; touch shell-$me; ${meet("2")}`),
        "Done.",
      )(request);
    },
  });
  const results = await rig.run({ tasks: ["a", "b"].map((task) => ({ agent: "worker", task })) });
  expect(results.map(({ changes }) => changes)).toEqual([["own-a"], ["own-b"]]);
  expect(rig.latest().changes).toMatchObject({
    total: { files: 4 },
    files: [{ path: "shell-a" }, { path: "shell-b" }],
  });
  await rig.undo(rig.latest().id);
  expect(treeOf(repo.dir)).toEqual({});
});

test("a cancelled command's changes are recorded", async () => {
  const repo = createRepo({ f: "f\n" });
  const rig = await recorded(repo.dir, { script: () => bash("rm f; echo removed; sleep 60") });
  rig.store.subscribe(
    (event) => event.type === "tool-output" && event.output.includes("removed") && rig.dispatcher.cancelAll(),
  );
  expect(await rig.run({ agent: "worker", task: "Go" })).toMatchObject([{ status: "cancelled", changes: ["f"] }]);
});

test("later steps, nested runs and follow-ups share an isolated run's checkout until it is applied", async () => {
  const repo = createRepo({ ".gitignore": ".env\n", f: numbered() });
  repo.write({ f: numbered({ 1: "uncommitted" }), untracked: "u\n", ".env": "KEY=1\n" });
  const before = [treeOf(repo.dir), treeOf(repo.path(".git"))];
  const scripts = {
    first: inTurns(write(repo.path("f"), "escape"), edit("f", "5", "first"), bash("ls -A > listing"), "Done."),
    second: inTurns(callTool("task", { agent: "worker", task: "nested" }), "Done."),
    nested: inTurns(bash("grep first f > nested"), "Done."),
  };
  const rig = await recorded(repo.dir, {
    home: { files: { "agents/boss.md": agent("allowSubagents: true") } },
    script: (request) => scripts[/^\w+/.exec(request.firstUser)![0] as keyof typeof scripts](request),
  });
  const chain = [
    { agent: "worker", task: "first", isolation: "worktree" },
    { agent: "boss", task: "second" },
  ];
  const results = await rig.run({ chain });
  expect(results).toMatchObject([{ changes: ["f", "listing"] }, { status: "ok", children: [{ changes: ["nested"] }] }]);
  expect(rig.model.requests[0]!.firstUser).toMatch(/ignores.*absent/);
  expect(JSON.stringify(rig.model.requests[1]!.toolResults)).toContain("in your checkout instead");

  const { id, runs } = rig.latest();
  rig.model.reset((request) => (request.index === 0 ? write("later", "l\n") : "Done."));
  await rig.dispatcher.resume(id, runs[0]!.id, "One more thing");
  expect([treeOf(repo.dir), treeOf(repo.path(".git"))]).toEqual(before);
  const [checkout, ...others] = await listCheckouts(rig.storage);
  expect(others).toEqual([]);
  expect(readFileSync(join(checkout!.root, "listing"), "utf8").split("\n").toSorted()).toEqual([
    "",
    ".git",
    ".gitignore",
    "f",
    "listing",
    "untracked",
  ]);

  await rig.changes.apply(checkout!.id);
  expect(["f", "nested", "later"].map((name) => repo.read(name))).toEqual([
    numbered({ 1: "uncommitted", 5: "first" }),
    "first\n",
    "l\n",
  ]);

  rig.model.reset((request) => (request.index === 0 ? edit("later", "l", "again") : "Done."));
  await rig.dispatcher.resume(id, runs[0]!.id, "And another");
  expect(repo.read("later")).toBe("l\n");
  await rig.changes.apply(checkout!.id);
  expect(repo.read("later")).toBe("again\n");
});

test("in implement-and-review, the reviewer gets the worker's diff and not the user's", async () => {
  const repo = createRepo({ f: numbered(), other: "o\n" });
  repo.write({ other: "the user's own\n" });
  const rig = await recorded(repo.dir, { script: ({ index }) => (index === 0 ? edit("f", "5", "five") : "Done.") });
  await rig.run({ workflow: "implement-and-review", task: "Spell it out" });
  const review = rig.model.requests[2]!.firstUser;
  expect(review).toContain("--- a/f\n+++ b/f\n@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-5\n+five\n 6");
  expect(review).not.toContain("the user's own");
});

test("an edit or a write is recorded for the file that it reaches, however its path is spelt", async () => {
  const names = ["it\u2019s.txt", "cafe\u0301.txt", "a b.txt", "no\u00a0break.txt", "at.txt", "9\u202fAM.txt"];
  const typed = ["it's.txt", "caf\u00e9.txt", "a\u00a0b.txt", "no\u00a0break.txt", "@at.txt", "9 AM.txt"];
  const added = ["@types/a.txt", "wide\u3000space.txt"];
  const folder = tempDir(Object.fromEntries(names.map((name) => [name, "old\n"])));
  const before = treeOf(folder);
  const calls = [...typed.map((path) => edit(path, "old", "new")), ...added.map((path) => write(path, "new\n"))];
  const rig = await recorded(folder, { script: inTurns(...calls, "Done.") });

  const [result] = await rig.run({ agent: "worker", task: "Go" });
  expect(result!.changes.toSorted()).toEqual([...names, ...added].toSorted());
  await rig.undo(rig.latest().id);
  expect(treeOf(folder)).toEqual(before);
});
