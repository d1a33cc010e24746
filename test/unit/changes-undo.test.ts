import { execSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  utimesSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { journalFile } from "../../src/changes/journal.ts";
import { createChanges, numbered, treeOf } from "../support/changes.ts";
import { tempDir } from "../support/files.ts";
import { createRepo, type Repo } from "../support/repo.ts";

/** Runs a command as an agent, and checks that undo and redo give exactly the tree before and after it. */
async function roundTrip(repo: Repo, command: string) {
  const { start, undo, redo } = createChanges(repo.dir);
  const before = treeOf(repo.dir);
  const run = await start();
  await run.shell(command);
  const changed = await run.end();
  const after = treeOf(repo.dir);
  expect(after).not.toEqual(before);
  expect(await undo(run.dispatchId)).toMatchObject({ conflicts: [], failures: [] });
  expect(treeOf(repo.dir)).toEqual(before);
  expect(await redo(run.dispatchId)).toMatchObject({ conflicts: [], failures: [] });
  expect(treeOf(repo.dir)).toMatchObject(after);
  return changed;
}

/** Makes git trust what the index says of these files, as it does of any but the newest. */
function age(repo: Repo, ...names: string[]) {
  for (const name of names) utimesSync(repo.path(name), 1e9, 1e9);
  repo.git("add", "--", ...names.map((name) => `:(literal)${name}`));
}

test("binary files, modes, links, odd names and folders survive the round trip", async () => {
  const odd = ["-n", "a b", 'q"\\', "new\nline", "日本語", "*", ":(top)x"];
  const repo = createRepo({
    ...Object.fromEntries(odd.map((name) => [`odd/${name}`, name])),
    ...{
      bin: Uint8Array.of(0, 255, 13, 10),
      "run.sh": "#!",
      plain: "p",
      "dir/in": "in",
      file: "f",
      empty: "",
      private: "p",
    },
  });
  symlinkSync("plain", repo.path("link"));
  chmodSync(repo.path("run.sh"), 0o755);
  chmodSync(repo.path("private"), 0o600);
  repo.commit("More");
  repo.write({ untracked: "mine", "big.bin": Buffer.alloc(1_100_000, 1) });
  const changed = await roundTrip(
    repo,
    `for f in odd/*; do echo x >> "$f"; done; printf '\\0\\1' > bin; rm run.sh untracked empty big.bin; chmod +x plain; echo >> private
     ln -sf bin link; rm -r dir; echo now a file > dir; rm file; mkdir -p file/deep new/er; echo x > file/deep/x; touch new/er/y new/z`,
  );
  expect(changed).toEqual(expect.arrayContaining([...odd.map((name) => `odd/${name}`), "link", "plain", "new/er/y"]));
});

test("files come back as they were on disk, not as git stores them", async () => {
  const repo = createRepo({ ".gitattributes": "* text=auto\n*.rot filter=rot\n*.id ident\n*.big filter=lfs -text\n" });
  repo.git("config", "core.autocrlf", "true");
  repo.git("config", "filter.rot.clean", "tr a-z n-za-m");
  const oid = createHash("sha256").update("large").digest("hex");
  repo.git(
    "config",
    "filter.lfs.clean",
    `printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:${oid}\\nsize 5\\n'`,
  );
  const files = {
    crlf: "a\r\nb\r\n",
    lf: "a\nb\n",
    mixed: "a\r\nb\nc\r\n",
    "s.rot": "secret\n",
    "x.id": "$Id: 1 $\n",
    "x.big": "large",
    hidden: "h\n",
  };
  repo.commit("Add", { ...files, [`.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: "large" });
  age(repo, ...Object.keys(files));
  repo.git("update-index", "--assume-unchanged", "hidden");
  repo.write({ hidden: "a local setting\n" });
  expect(await roundTrip(repo, "rm crlf lf mixed s.rot x.id x.big hidden")).toEqual(Object.keys(files).toSorted());
});

test("a command that commits, stashes or resets is recorded by what it did to the files", async () => {
  const repo = createRepo({ a: "a\n", b: "b\n", c: "c\n" });
  repo.write({ b: "the user's\n", notes: "the user's\n" });
  const command = "echo agent > a; git commit -qm x a; git reset -q --hard; git clean -qf; git rm -q --cached c";
  expect(await roundTrip(repo, command)).toEqual(["a", "b", "notes"]);
});

test("submodules, nested repositories, linked worktrees and repositories without a commit are recorded", async () => {
  const repo = createRepo({ a: "a\n" });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", createRepo({ s: "s\n" }).dir, "sub");
  repo.commit("Add a submodule");
  repo.write({ "nested/n": "n\n" });
  repo.git("-C", "nested", "init");
  expect(await roundTrip(repo, "echo x | tee sub/s sub/new nested/n")).toEqual(["nested/n", "sub/new", "sub/s"]);
  const linked = join(tempDir(), "linked");
  repo.git("worktree", "add", linked);
  expect(await roundTrip({ ...repo, dir: linked }, "echo x > a")).toEqual(["a"]);
  const fresh = tempDir({ a: "a\n" });
  repo.git("init", fresh);
  expect(await roundTrip({ ...repo, dir: fresh }, "echo x > a")).toEqual(["a"]);
});

test("a command that changes hundreds of files is undone whole, and the card lists the first", async () => {
  const repo = createRepo(Object.fromEntries(Array.from({ length: 210 }, (_, at) => [`d/${at}`, `${at}\n`])));
  const before = treeOf(repo.dir);
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("rm -r d");
  expect(await run.end()).toHaveLength(210);
  expect(run.view()).toMatchObject({ unlisted: 10, total: { files: 210, removed: 210 } });
  await undo(run.dispatchId);
  expect(treeOf(repo.dir)).toEqual(before);
});

test("our own storage is never a change, even inside the repository", async () => {
  const repo = createRepo({ a: "a\n" });
  const run = await createChanges(repo.dir, repo.path("data")).start();
  await run.shell("echo b > a");
  await run.shell("echo c > a");
  expect(await run.end()).toEqual(["a"]);
});

test("a file that only stops being ignored is not the agent's", async () => {
  const repo = createRepo({ ".gitignore": ".env\nbuild/\n" });
  repo.write({ ".env": "KEY=1\n", "build/out": "o" });
  expect(await roundTrip(repo, "rm .gitignore")).toEqual([".gitignore"]);
});

test("what someone else does between two calls is in neither the diff nor the undo", async () => {
  const repo = createRepo({ f: numbered(), other: "o\n" });
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("sed s/^1/one/ f > t; mv t f");
  repo.write({ f: numbered({ 1: "one", 5: "mine" }), other: "mine\n", new: "mine\n" });
  await run.shell("sed s/^9/nine/ f > t; mv t f");
  expect(await run.end()).toEqual(["f"]);
  expect(run.view().files).toMatchObject([
    { path: "f", kind: "modified", shell: true, lines: { added: 2, removed: 2 } },
  ]);
  expect(await run.diff()).toBe(
    "--- a/f\n+++ b/f\n@@ -1,4 +1,4 @@\n-1\n+one\n 2\n 3\n 4\n@@ -6,4 +6,4 @@\n 6\n 7\n 8\n-9\n+nine",
  );
  await undo(run.dispatchId);
  expect(["f", "other", "new"].map((name) => repo.read(name))).toEqual([numbered({ 5: "mine" }), "mine\n", "mine\n"]);
});

test("what the user saves while a command runs is left out, even in a file that the command changes", async () => {
  const repo = createRepo({ f: numbered(), g: "g\n" });
  const { start, undo, changes } = createChanges(repo.dir);
  const run = await start();
  const close = await run.open();
  repo.write({ f: numbered({ 1: "agent" }) });
  await changes.recording.beforeUserWrite([repo.path("f"), repo.path("g")]);
  repo.write({ f: numbered({ 1: "agent", 5: "mine" }), g: "mine\n" });
  await changes.recording.afterUserWrite([repo.path("f"), repo.path("g")]);
  repo.write({ f: numbered({ 1: "agent", 5: "mine", 9: "agent" }) });
  await close();
  expect(await run.end()).toEqual(["f"]);
  await undo(run.dispatchId);
  expect([repo.read("f"), repo.read("g")]).toEqual([numbered({ 5: "mine" }), "mine\n"]);
});

test("a file with a conflict is left as it is, and the others are undone", async () => {
  const repo = createRepo({ line: numbered(), gone: "g\n", bin: "\0a", fine: "f\n", back: "b\n" });
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("echo x > gone; printf '\\0b' > bin; echo x > fine; echo x > added; rm back");
  await run.write("line", numbered({ 3: "agent" }));
  await run.end();
  repo.write({
    line: numbered({ 3: "agent, and mine" }),
    gone: null,
    bin: "\0mine",
    added: "x\nmine\n",
    back: "mine\n",
  });
  const mine = treeOf(repo.dir);
  await undo(run.dispatchId);
  expect(treeOf(repo.dir)).toEqual({ ...mine, fine: expect.stringMatching(/ f\n$/) });
  expect(run.view().files.filter(({ state }) => state !== "conflict")).toMatchObject([
    { path: "fine", state: "undone" },
  ]);

  repo.write({ line: numbered({ 3: "agent" }) });
  await undo(run.dispatchId, { file: repo.path("line") });
  expect(repo.read("line")).toBe(numbered());
});

test("undo does not write through a folder that has become a link", async () => {
  const repo = createRepo({ "dir/f": "f\n" });
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("rm -r dir");
  await run.end();
  const elsewhere = tempDir();
  symlinkSync(elsewhere, repo.path("dir"));
  expect((await undo(run.dispatchId)).conflicts).toHaveLength(1);
  expect(readdirSync(elsewhere)).toEqual([]);
});

test("a workspace reached through a link, and a write through one, name the real file", async () => {
  const repo = createRepo({ real: "r\n" });
  symlinkSync("real", repo.path("alias"));
  const folder = join(tempDir(), "link");
  symlinkSync(repo.dir, folder);
  const { start, undo } = createChanges(folder);
  const run = await start();
  await run.write("alias", "one\n");
  await run.shell("echo two >> real");
  expect(await run.end()).toEqual(["real"]);
  await undo(run.dispatchId);
  expect(treeOf(repo.dir)).toMatchObject({ alias: "-> real", real: expect.stringMatching(/ r\n$/) });
});

test("one run is undone without the next, and a dispatch in reverse order", async () => {
  const repo = createRepo({ f: numbered() });
  const { start, undo, redo, changes } = createChanges(repo.dir);
  const first = await start();
  await first.write("f", numbered({ 1: "first", 5: "first" }));
  const second = await start(first.dispatchId);
  await second.write("f", numbered({ 1: "first", 5: "second", 9: "second" }));
  await Promise.all([first.end(), second.end()]);
  expect((await undo(first.dispatchId, { runId: first.id })).conflicts).toHaveLength(1);
  await undo(first.dispatchId);
  expect(repo.read("f")).toBe(numbered());
  await redo(first.dispatchId, { runId: first.id });
  expect(repo.read("f")).toBe(numbered({ 1: "first", 5: "first" }));

  const later = await start();
  await later.write("g", "g");
  await later.end();
  await undo(first.dispatchId);
  expect(await changes.latest()).toBe(later.dispatchId);
});

test("an edit during another run's command belongs to the editor, and edits of one file take turns", async () => {
  const repo = createRepo({ f: numbered() });
  const { start } = createChanges(repo.dir);
  const [shell, one, two] = [await start(), await start(), await start()];
  const closeShell = await shell.open();
  const closeOne = await one.open("f");
  const waiting = two.write("f", numbered({ 1: "one", 9: "two" }));
  await shell.shell("echo s > s");
  repo.write({ f: numbered({ 1: "one" }) });
  await closeOne();
  await waiting;
  await closeShell();
  expect([await shell.end(), await one.end(), await two.end()]).toEqual([["s"], ["f"], ["f"]]);
  expect(two.view().total).toEqual({ files: 1, added: 1, removed: 1 });
});

test("a file too large to keep is listed, and never touched by undo", async () => {
  const repo = createRepo();
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  const close = await run.open();
  repo.write({ huge: "" });
  truncateSync(repo.path("huge"), 101 * 1024 * 1024);
  await close();
  await run.end();
  expect(run.view()).toMatchObject({ canUndo: false, files: [{ path: "huge", state: "unkept" }] });
  expect((await undo(run.dispatchId)).failures).toHaveLength(1);
  expect(existsSync(repo.path("huge"))).toBe(true);
});

test("the next window finishes the calls of a killed one, past a torn record", async () => {
  const repo = createRepo({ a: "a\n", b: "b\n", c: "c\n" });
  repo.write({ c: "the user's\n" });
  const before = treeOf(repo.dir);
  const { start, storage } = createChanges(repo.dir);
  const run = await start();
  await run.write("a", "agent\n");
  await Promise.all([run.open("b"), run.open()]);
  repo.write({ b: "agent\n", c: null });
  appendFileSync(journalFile(storage, run.dispatchId), '{"v":1,"type":"st');
  const [scratch] = readdirSync(join(storage, "recording"));
  renameSync(join(storage, "recording", scratch!), join(storage, "recording", "99999999-dead"));

  const next = createChanges(repo.dir, storage);
  await next.undo((await next.changes.latest())!);
  expect(treeOf(repo.dir)).toEqual(before);
  expect(readdirSync(join(storage, "recording"))).toEqual([]);
});

test("a write that cannot be recorded is refused, and records of a newer release are not misread", async () => {
  const repo = createRepo({ a: "a\n" });
  const run = await createChanges(repo.dir, tempDir({ recording: "a file in the way" })).start();
  await expect(run.write("a", "b\n")).rejects.toThrow("could not be undone");
  const storage = tempDir({ "dispatches/d/changes/journal.jsonl": '{"v":2}\n' });
  await expect(createChanges(repo.dir, storage).undo("d")).rejects.toThrow("newer release");
});

test("a diff too long for a model names the files that it leaves out", async () => {
  const run = await createChanges(tempDir()).start();
  await run.write("a-big", "a line\n".repeat(20_000));
  await run.write("b-small", "é\n");
  expect(await run.diff()).toMatch(
    /^--- \/dev\/null\n\+\+\+ b\/b-small\n@@ -0,0 \+1,1 @@\n\+é\n\[The diff is cut.*\na-big \(added\)$/,
  );
  await run.end();
});

test("the files of an inner repository that loses its .git are not taken for new ones", async () => {
  const repo = createRepo({ README: "outer\n" });
  repo.write({ "inner/README": "inner\n" });
  createRepo({}, repo.path("inner"));
  expect(await roundTrip(repo, "rm -rf inner/.git; echo x > inner/new")).toEqual(["inner/new"]);
});

test("the uncommitted work of an inner repository that is deleted whole comes back", async () => {
  const repo = createRepo();
  repo.write({ "inner/f": "f\n" });
  createRepo({}, repo.path("inner")).write({ f: "mine\n", new: "mine\n" });
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("rm -rf inner");
  await run.end();
  expect(run.view().notes).toEqual(["Shell changes to the committed files of inner are not recorded."]);
  await undo(run.dispatchId);
  expect([repo.read("inner/f"), repo.read("inner/new")]).toEqual(["mine\n", "mine\n"]);
});

test("undo does not delete an ignored file that was moved to a name that is not ignored", async () => {
  const repo = createRepo({ ".gitignore": "/conf/key\n", "conf/a": "a\n" });
  repo.write({ "conf/key": "the only copy\n" });
  await sleep(50);
  const { start, undo } = createChanges(repo.dir);
  const run = await start();
  await run.shell("mv conf settings; echo n > new");
  expect(await run.end()).toEqual(["conf/a", "new", "settings/a"]);
  expect(run.view().notes).toEqual(["Shell changes to settings/key are not recorded."]);
  await undo(run.dispatchId);
  expect(repo.read("settings/key")).toBe("the only copy\n");
});

test("where git ignores modes, undo leaves the execute bit as it is", async () => {
  const repo = createRepo({ "run.sh": "#!\n" });
  repo.git("config", "core.fileMode", "false");
  chmodSync(repo.path("run.sh"), 0o755);
  await roundTrip(repo, "echo x >> run.sh");
});

test("a file takes the place of a folder that had folders in it", async () => {
  await roundTrip(createRepo({ "dir/deep/f": "f\n" }), "rm -r dir; echo x > dir");
});

test("a CRLF file whose size git has forgotten comes back with its endings", async () => {
  const repo = createRepo({ ".gitattributes": "* text=auto\n", f: "one\r\ntwo\r\n" });
  // To git, this is a file that changes within the second in which it was added.
  const touch = "touch -t 209901010000 f";
  repo.git("config", "core.trustctime", "false");
  execSync(`${touch}; git add f`, { cwd: repo.dir, stdio: "pipe" });
  await roundTrip(repo, `printf 'one\\r\\nten\\r\\n' > f; ${touch}`);
});

test("where git checks links out as plain files, one comes back as a plain file", async () => {
  const repo = createRepo({ f: "f\n" });
  symlinkSync("f", repo.path("link"));
  repo.commit("Link");
  repo.git("config", "core.symlinks", "false");
  rmSync(repo.path("link"));
  repo.git("checkout", "link");
  await roundTrip(repo, "rm link");
});
