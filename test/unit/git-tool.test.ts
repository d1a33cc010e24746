import { chmodSync, existsSync, readdirSync, utimesSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { gitTool } from "../../src/git/tool.ts";
import { treeOf } from "../support/changes.ts";
import { tempDir } from "../support/files.ts";
import { createRepo } from "../support/repo.ts";

const ask = (cwd: string, args: unknown) => gitTool.execute(args, { run: { cwd } });
afterEach(() => void vi.unstubAllEnvs());

test("reads status, diff, log, show and blame", async () => {
  const repo = createRepo({ "a.txt": "one\ntwo\n", "ü b.txt": "b\n" });
  repo.commit("Second", { "a.txt": "one\n2\n" });
  repo.write({ "ü b.txt": "staged\n" });
  repo.git("add", ".");
  repo.write({ "a.txt": "1\n2\n", "new.txt": "n\n" });
  expect(await ask(repo.dir, { command: "status" })).toBe('## main\n M a.txt\nM  "ü b.txt"\n?? new.txt');
  expect(await ask(repo.dir, { command: "diff" })).toMatch(/\+1\n[^]*\+staged[^]*Untracked files.*\nnew.txt$/);
  expect(await ask(repo.dir, { command: "diff", staged: true })).not.toContain("a.txt");
  expect(await ask(repo.dir, { command: "diff", rev: "HEAD~1..HEAD", stat: true })).toMatch(/^ a.txt \| 2/);
  expect(await ask(repo.dir, { command: "log", limit: 1, rev: null, path: "" })).toMatch(/^\w+ [\d-]+ Test: Second$/);
  expect(await ask(repo.dir, { command: "show", rev: "HEAD~1:a.txt" })).toBe("one\ntwo");
  expect(await ask(repo.dir, { command: "blame", path: "a.txt", start: 2, limit: 1 })).toMatch(/^\w+ \(Test .* 2\) 2$/);
});

test("diffs a repository that has no commit", async () => {
  const repo = createRepo({ "a.txt": "one\n" });
  repo.git("checkout", "--orphan", "fresh");
  expect(await ask(repo.dir, { command: "diff" })).toContain("+one");
});

test("no argument becomes an option, and errors say what to try", async () => {
  const repo = createRepo({ "a.txt": "one\n" });
  await expect(ask(repo.dir, { command: "diff", rev: "--output=out" })).rejects.toThrow("rev takes no options");
  await expect(ask(repo.dir, { command: "log", args: ["--output=out"] })).rejects.toThrow("takes only");
  await expect(ask(repo.dir, { command: "commit" })).rejects.toThrow("only reads");
  expect(await ask(repo.dir, { command: "diff", path: "--output=out" })).toBe("No differences.");
  expect(existsSync(repo.path("out"))).toBe(false);
  await expect(ask(repo.dir, { command: "show", rev: "nope" })).rejects.toThrow("Use log");
  await expect(ask(repo.dir, { command: "blame" })).rejects.toThrow("needs a path");
  for (const command of ["status", "diff"])
    await expect(ask(tempDir(), { command })).rejects.toThrow("not in a git repository");
});

test("long output is cut, and says so", async () => {
  const repo = createRepo({ "big.txt": "a line\n".repeat(100_000) });
  const output = await ask(repo.dir, { command: "show" });
  expect(output.length).toBeLessThan(51_000);
  expect(output).toMatch(/\[Cut at 50000 bytes.*\]$/);
});

test("a read runs none of the repository's programs, and writes nothing in it", async () => {
  const files = { ".gitattributes": "*.txt filter=f diff=d\n", "a.txt": "one\n", "touched.txt": "t\n" };
  const repo = createRepo(files);
  const inner = createRepo(files, join(tempDir({ "x/keep": "" }), "x"));
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", inner.dir, "sub");
  repo.commit("Add a submodule");
  const marks = tempDir({ program: '#!/bin/sh\ntouch "$0.ran"\nexit 1\n' });
  const program = join(marks, "program");
  chmodSync(program, 0o755);
  const keys = "core.fsmonitor core.pager diff.external diff.d.command diff.d.textconv filter.f.clean filter.f.smudge";
  for (const key of keys.split(" ")) repo.git("config", key, program);
  repo.git("config", "filter.f.required", "true");
  repo.git("-C", "sub", "config", "filter.own.clean", program);
  repo.write({ "a.txt": "two\n", ".git/modules/sub/info/attributes": "*.txt filter=own\n", "sub/a.txt": "two\n" });
  utimesSync(repo.path("touched.txt"), 1e9, 1e9);
  const before = treeOf(repo.path(".git"));

  for (const command of ["status", "diff", "log", "show", "blame"])
    await ask(repo.dir, { command, path: command === "blame" ? "a.txt" : "." });
  expect(readdirSync(marks)).toEqual(["program"]);
  expect(treeOf(repo.path(".git"))).toEqual(before);
  expect(() => repo.git("diff")).toThrow();
  expect(readdirSync(marks)).toContain("program.ran");
});

test("neither a git in the current folder nor an inherited GIT_DIR is used", async () => {
  const repo = createRepo({ git: "#!/bin/sh\necho wrong\n" });
  chmodSync(repo.path("git"), 0o755);
  vi.stubEnv("GIT_DIR", createRepo().path(".git"));
  vi.stubEnv("PATH", `.${delimiter}${process.env["PATH"]}`);
  expect(await ask(repo.dir, { command: "status" })).toBe("## main\n M git");
});
