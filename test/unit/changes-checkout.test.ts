import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listCheckouts } from "../../src/changes/checkout.ts";
import { createChanges, numbered, treeOf } from "../support/changes.ts";
import { tempDir, writeFiles } from "../support/files.ts";
import { createRepo } from "../support/repo.ts";
import { until } from "../support/until.ts";

const isolated = { isolation: "worktree" } as const;

test("a checkout has the present bytes, submodules and history, and git in it cannot reach the user's repository", async () => {
  const repo = createRepo({
    ".gitattributes": "* text=auto\n",
    "src/crlf": "a\r\n",
    gone: "g",
    "run.sh": "#!",
    staged: "s",
  });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", createRepo({ s: "s\n" }).dir, "sub");
  chmodSync(repo.path("run.sh"), 0o755);
  symlinkSync("gone", repo.path("link"));
  repo.commit("More");
  repo.write({ gone: null, staged: "staged", "new\nfile": "n", "sub/s": "dirty\n" });
  repo.git("add", "staged");
  const [files, dotGit] = [treeOf(repo.dir), treeOf(repo.path(".git"))];
  const run = await createChanges(repo.dir).start(undefined, { ...isolated, cwd: repo.path("src") });
  const root = join(run.cwd, "..");
  expect(treeOf(root)).toEqual(files);
  expect(repo.git("-C", root, "status", "-sb")).toBe(
    repo.git("--no-optional-locks", "status", "-sb", "--ignore-submodules"),
  );
  await run.shell("git stash -q; git checkout -qb other; echo x > crlf; git commit -qam mine; git branch -D main");
  await run.end();
  expect([treeOf(repo.dir), treeOf(repo.path(".git"))]).toEqual([files, dotGit]);
});

test("Apply merges, marks conflicts, keeps what cannot be merged, and can be undone", async () => {
  const repo = createRepo({
    ".gitignore": ".env\n",
    both: numbered(),
    clash: numbered(),
    bin: "\0a",
    "old/f": "o",
    tool: "t",
  });
  repo.git("branch", "elsewhere", repo.git("commit-tree", "-m", "The user's", "HEAD^{tree}"));
  const { start, changes, undo, storage } = createChanges(repo.dir);
  const run = await start(undefined, isolated);
  await run.write("both", numbered({ 1: "agent" }));
  await run.write("clash", numbered({ 5: "agent" }));
  await run.write(".env", "KEY=1\n");
  await run.shell(
    "printf '\\0agent' > bin; rm -r old; chmod +x tool; mkdir new; echo n > new/f; git add -A; git commit -qm x",
  );
  await run.end();
  repo.write({ both: numbered({ 9: "mine" }), clash: numbered({ 5: "mine" }), bin: "\0mine" });
  const mine = treeOf(repo.dir);

  expect(await changes.apply(run.id)).toMatchObject({
    marked: [repo.path("clash")],
    conflicts: [{ file: repo.path("bin") }],
  });
  const clash = numbered({ 5: "<<<<<<< Yours\nmine\n=======\nagent\n>>>>>>> Agent's" });
  const read = () => ["both", "clash", "bin", ".env", "new/f"].map((name) => repo.read(name));
  expect(read()).toEqual([numbered({ 1: "agent", 9: "mine" }), clash, "\0mine", "KEY=1\n", "n\n"]);
  expect(existsSync(repo.path("old"))).toBe(false);
  expect(treeOf(repo.dir)["tool"]).toMatch(/^7/);
  expect(run.view().checkout).toBe("waiting");

  await changes.apply(run.id, { overwrite: [repo.path("bin")] });
  expect(read().slice(1, 3)).toEqual([clash, "\0agent"]);
  expect(run.view()).toMatchObject({ checkout: "applied", canUndo: true, total: { files: 7 } });
  expect(await listCheckouts(storage)).toEqual([]);
  await undo(run.dispatchId);
  expect(treeOf(repo.dir)).toEqual(mine);
});

test.each([
  "git stash -q",
  "git checkout -qb side; git commit -qam x; git checkout -q main",
  "git commit -qam x; git checkout -q HEAD~ -- f; git checkout -q --orphan fresh",
])("Apply keeps a checkout whose work is put aside by %s", async (command) => {
  const repo = createRepo({ f: "f\n" });
  const { start, changes } = createChanges(repo.dir);
  const run = await start(undefined, isolated);
  await run.shell(`echo x > f; ${command}`);
  await run.end();
  expect(await changes.apply(run.id)).toMatchObject({ sideWork: true, written: [] });
  expect(existsSync(run.cwd)).toBe(true);
});

test("work outlives its window, its dispatch's records and the history that it began from", async () => {
  const repo = createRepo({ f: numbered() });
  const { start, storage } = createChanges(repo.dir);
  const run = await start(undefined, isolated);
  writeFiles(run.cwd, { f: numbered({ 1: "never recorded" }) });
  rmSync(join(storage, "dispatches"), { recursive: true });
  rmSync(repo.path(".git"), { recursive: true });
  repo.write({ f: numbered({ 9: "mine" }) });
  const [checkout] = await listCheckouts(storage);
  await createChanges(repo.dir, storage).changes.apply(checkout!.id);
  expect(repo.read("f")).toBe(numbered({ 1: "never recorded", 9: "mine" }));
});

test("a folder outside git can be isolated, and Discard leaves it as it is", async () => {
  const dir = tempDir({ f: "f\n", ".gitignore": "skip\n", skip: "s" });
  const before = treeOf(dir);
  const { start, changes } = createChanges(dir);
  const run = await start(undefined, isolated);
  expect(Object.keys(treeOf(run.cwd))).toEqual([".gitignore", "f"]);
  await run.write("f", "agent\n");
  await expect(changes.discard(run.id)).rejects.toThrow("still at work");
  await run.end();
  await changes.discard(run.id);
  expect([existsSync(run.cwd), run.view().checkout, run.view().canUndo]).toEqual([false, "discarded", false]);
  expect(treeOf(dir)).toEqual(before);
});

test("a checkout in which nothing was done is removed", async () => {
  const run = await createChanges(createRepo({ f: "f\n" }).dir).start(undefined, isolated);
  await run.end();
  await until(() => !existsSync(run.cwd) && !run.view()?.checkout, "the checkout to go");
});

test("a checkout is made where a tracked folder has become a file or a link, or has gone", async () => {
  const repo = createRepo({ "file/f": "f", "link/f": "f", "gone/f": "f", "real/f": "f" });
  for (const name of ["file", "link", "gone"]) rmSync(repo.path(name), { recursive: true });
  repo.write({ file: "now a file" });
  symlinkSync("real", repo.path("link"));
  const run = await createChanges(repo.dir).start(undefined, isolated);
  expect(treeOf(run.cwd)).toEqual(treeOf(repo.dir));
});

test("Apply leaves the user's .git alone, whatever was written in the checkout's", async () => {
  const repo = createRepo({ f: "f\n" });
  const dotGit = treeOf(repo.path(".git"));
  const { start, changes } = createChanges(repo.dir);
  const run = await start(undefined, isolated);
  await run.write(".git/config", "[core]\nrepositoryformatversion = 0\n");
  await run.write(".git/hooks/pre-commit", "#!/bin/sh\n");
  await run.write(".gitignore", "x\n");
  await run.end();
  expect(await changes.apply(run.id)).toMatchObject({ written: [repo.path(".gitignore")] });
  expect(treeOf(repo.path(".git"))).toEqual(dotGit);
});

test("Apply brings files that git tracks in spite of an ignore rule", async () => {
  const repo = createRepo({ "lib/old": "o\n", "lib/same": "s\n" });
  repo.commit("Ignore", { ".gitignore": "lib/\n" });
  const { start, changes } = createChanges(repo.dir);
  const run = await start(undefined, isolated);
  await run.shell("git mv lib/old lib/moved; echo x | tee lib/forced lib/built; git add -f lib/forced");
  await run.end();
  await changes.apply(run.id);
  expect(Object.keys(treeOf(repo.path("lib")))).toEqual(["forced", "moved", "same"]);
});

// Other systems refuse such a name.
test.runIf(process.platform === "linux")("a checkout is kept for a file whose name is not UTF-8", async () => {
  const { start, changes } = createChanges(createRepo({ f: "f\n" }).dir);
  const run = await start(undefined, isolated);
  await run.shell("echo x > \"$(printf 'caf\\351')\"");
  await run.end();
  expect((await changes.apply(run.id)).failures).toHaveLength(1);
  expect(existsSync(run.cwd)).toBe(true);
});

test("a checkout of a repository without commits is removed once it is applied", async () => {
  const dir = tempDir({ f: "f\n" });
  execFileSync("git", ["init", "-q"], { cwd: dir });
  const { start, changes } = createChanges(dir);
  const run = await start(undefined, isolated);
  await run.write("f", "agent\n");
  await run.end();
  expect(await changes.apply(run.id)).toMatchObject({ sideWork: false, failures: [] });
  expect(existsSync(run.cwd)).toBe(false);
});
