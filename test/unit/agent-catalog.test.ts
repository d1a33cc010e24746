import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterEach, beforeEach, expect, test } from "vitest";
import { createCatalog } from "../../src/agents/catalog.ts";
import { shadowedBy, toAgentInfo, winner } from "../../src/agents/lookup.ts";
import { MAX_AGENT_FILE_BYTES } from "../../src/protocol/limits.ts";

let top, catalog, project;
const at = (path) => join(top, path);
const agent = (description, keys = "") => `---\ndescription: ${description}\n${keys}---\nDo it.\n`;
const CHAIN = "---\ndescription: d\n---\n## scout\n\n{task}\n";
const agents = async (folder = project) => (await catalog.list(folder)).agents;

function put(path, content) {
  mkdirSync(dirname(at(path)), { recursive: true });
  writeFileSync(at(path), content);
}

beforeEach(() => {
  top = mkdtempSync(join(tmpdir(), "catalog-"));
  project = at("home/work/repo");
  mkdirSync(project, { recursive: true });
  catalog = createCatalog({ builtinDir: at("builtin"), home: at("home"), agentDir: at("home/.pi/agent") });
});
afterEach(() => rmSync(top, { recursive: true, force: true }));

test("each source shadows the one below it, and all stay listed", async () => {
  const folders = ["builtin", "home/.claude/agents", "home/.pi/agent/agents"];
  folders.push("home/work/repo/.claude/agents", "home/work/repo/.pi/agents");
  for (const folder of folders) put(`${folder}/scout.md`, agent(folder));
  const all = await agents();
  expect(all.map(({ description }) => description)).toEqual(folders);
  expect(all.map(({ source }) => source)).toEqual(["builtin", "user", "user", "project", "project"]);
  expect(all.map(({ systemPrompt }) => systemPrompt)).toEqual(["append", "replace", "append", "replace", "append"]);
  expect(winner(all, "scout")).toBe(all[4]);
  expect(all.map((one) => shadowedBy(all, one))).toEqual([undefined, ...all.slice(0, 4)]);
  expect((await catalog.list(undefined)).agents).toHaveLength(3);
});

test("only the nearest project folder counts, and the user's own is never a project's", async () => {
  put("home/.claude/agents/mine.md", agent("mine"));
  put("home/work/.pi/agents/outer.md", agent("outer"));
  put("home/work/repo/package/.pi/agents/inner.md", agent("inner"));
  const names = async (folder) => (await agents(folder)).map(({ name, source }) => `${source} ${name}`);
  expect(await names(project)).toEqual(["user mine", "project outer"]);
  expect(await names(join(project, "package/src"))).toEqual(["user mine", "project inner"]);
  expect(await names(at("home"))).toEqual(["user mine"]);
  expect(catalog.folderFor("agent", project)).toBe(at("home/work/.pi/agents"));
  expect(catalog.folderFor("workflow", project)).toBe(join(project, ".pi/chains"));
  expect(catalog.watchRoots(project)).toEqual(
    expect.arrayContaining([at("home/work/.pi/agents"), join(project, ".pi/agents"), at("home/.pi/agent/chains")]),
  );
});

test("a broken or disabled file still wins its name", async () => {
  put("builtin/scout.md", agent("ours"));
  put("home/.pi/agent/agents/scout.md", agent("off", "enabled: false\n"));
  expect(winner(await agents(), "scout")).toMatchObject({ source: "user", runnable: false });
});

test("the later of two files with one name gets an error that names the first, until that goes", async () => {
  put("home/.pi/agent/agents/b.md", agent("first", "name: twin\n"));
  put("home/.pi/agent/agents/a/c.md", agent("second", "name: twin\n"));
  const all = await agents();
  expect(winner(all, "twin")).toMatchObject({ description: "first", runnable: true });
  expect(toAgentInfo(all[1])).toMatchObject({
    runnable: false,
    problems: [{ severity: "error", line: 3, message: expect.stringContaining("b.md") }],
  });
  rmSync(at("home/.pi/agent/agents/b.md"));
  expect(await agents()).toMatchObject([{ description: "second", runnable: true, problems: [] }]);
});

test("links count, and loops, dangling links, pipes and unreadable or huge files hurt nothing else", async () => {
  const folder = "home/.pi/agent/agents";
  put("elsewhere/linked.md", agent("d"));
  put("elsewhere/team/shared.md", agent("d"));
  put("home/.pi/agent/prompts/prompt.md", agent("not an agent"));
  put(`${folder}/fits.md`, agent("d").padEnd(MAX_AGENT_FILE_BYTES, "x"));
  put(`${folder}/huge.md`, agent("d").padEnd(MAX_AGENT_FILE_BYTES + 1, "x"));
  put(`${folder}/locked.md`, agent("d"));
  put(`${folder}/._fits.md`, "\0\0");
  chmodSync(at(`${folder}/locked.md`), 0);
  execFileSync("mkfifo", [at(`${folder}/pipe.md`)]);
  const links = {
    "linked.md": "elsewhere/linked.md",
    team: "elsewhere/team",
    "dangling.md": "nowhere",
    "self.md": `${folder}/self.md`,
    loop: folder,
    up: "home/.pi/agent",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(at(target), at(`${folder}/${name}`));

  const all = await agents();
  const { locked, ...problems } = Object.fromEntries(all.map((one) => [one.name, one.problems[0]?.message]));
  expect(problems).toEqual({
    dangling: expect.stringContaining("does not exist"),
    fits: undefined,
    huge: expect.stringContaining("1 MB"),
    linked: undefined,
    pipe: expect.stringContaining("not a regular file"),
    self: expect.stringContaining("cannot be read"),
    shared: undefined,
  });
  expect(locked).toEqual(process.getuid() === 0 ? undefined : expect.stringContaining("cannot be read"));
  expect(all).toHaveLength(8);
  expect(winner(all, "linked").file).toBe(at(`${folder}/linked.md`));
});

test("no edit is missed, though it keeps the size and the time", async () => {
  const file = "home/.pi/agent/agents/a.md";
  for (let round = 100; round < 300; round++) {
    put(file, agent(`v${round}`));
    expect((await agents())[0].description).toBe(`v${round}`);
  }
  await setTimeout(100);
  const [settled] = await agents();
  expect((await agents())[0]).toBe(settled);
  const { atime, mtime } = statSync(at(file));
  put(file, agent("v999"));
  utimesSync(at(file), atime, mtime);
  const [edited] = await agents();
  expect(edited.description).toBe("v999");
  expect(edited.hash).not.toBe(settled.hash);
});

test("UTF-16, a BOM and CRLF give the same agent as a clean file", async () => {
  const text = agent("查找", "name: a\ntools: read\n");
  const saved = [text, `\ufeff${text.replaceAll("\n", "\r\n")}`, Buffer.from(`\ufeff${text}`, "utf16le")];
  saved.push(Buffer.from(`\ufeff${text}`, "utf16le").swap16());
  const read = [];
  for (const content of saved) {
    put("builtin/a.md", content);
    read.push(...(await agents()));
  }
  expect(read[0]).toMatchObject({ description: "查找", tools: ["read"], runnable: true });
  expect(read).toEqual(saved.map(() => read[0]));
});

test("workflows come from the chains folders and from beside agents, and are no agents", async () => {
  put("builtin/a.chain.md", CHAIN);
  put("home/.pi/agent/chains/b.chain.md", CHAIN);
  put("home/.pi/agent/chains/notes.md", agent("not here"));
  put("home/work/repo/.pi/agents/c.chain.md", CHAIN);
  put("home/work/repo/.pi/chains/c.chain.md", CHAIN);
  const listing = await catalog.list(project);
  expect(listing.agents).toEqual([]);
  expect(listing.workflows.map(({ source, name }) => `${source} ${name}`)).toEqual([
    "builtin a",
    "user b",
    "project c",
    "project c",
  ]);
  expect(winner(listing.workflows, "c").file).toBe(join(project, ".pi/chains/c.chain.md"));
});
