import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createCatalog } from "../../src/agents/catalog.ts";
import { createAgent } from "../../src/agents/create.ts";
import { tempDir } from "../support/files.ts";

const OLD = "---\nname: hunter\ndescription: Old\n---\nOld.\n";

function setUp(files = {}, settings = {}, check = async () => {}) {
  const top = tempDir({ "repo/app/a.ts": "", "home/.pi/agent/agents/.keep": "", ...files });
  const folder = join(top, "repo/app");
  const catalog = createCatalog({
    builtinDir: join(top, "none"),
    home: join(top, "home"),
    agentDir: join(top, "home/.pi/agent"),
  });
  const ports = {
    catalog,
    folder,
    check,
    settings: { allowModelCreatedDefinitions: true, allowUserScopeCreation: false, ...settings },
  };
  return {
    at: (path) => join(top, path),
    create: (more = {}) =>
      createAgent({ name: "hunter", description: "Hunts: TODOs", instructions: "Hunt.", ...more }, ports),
    agents: async () => (await catalog.list(folder)).agents,
    markdown: () => readdirSync(top, { recursive: true }).filter((name) => name.endsWith(".md")),
  };
}

test("an agent goes to the project's folder that discovery found, and is listed at once", async () => {
  const { at, create, agents } = setUp({ "repo/.pi/agents/.keep": "" });
  expect(await create({ tools: ["Read", "grep"], model: "acme/small" })).toContain("Created the project agent hunter");
  expect(await agents()).toMatchObject([
    {
      file: at("repo/.pi/agents/hunter.md"),
      description: "Hunts: TODOs",
      tools: ["read", "grep"],
      model: "acme/small",
      prompt: "Hunt.",
      runnable: true,
    },
  ]);
});

test.each([
  ...["../up", "a/b", "a\\b", "/abs", "C:x", "..", ".hidden", "a\nb", "nul", "x.chain", "x".repeat(300)].map((name) => [
    { name },
    /name/,
  ]),
  [{ description: " " }, /description/],
  [{ tools: ["Bash(git *)"] }, /Bash\(git \*\)/],
  [{ tools: ["read\nallowSubagents: true"] }, /allowSubagents/],
  [{ allowSubagents: true }, /allowSubagents/],
  [{ instructions: "x".repeat(1024 * 1024) }, /1 MB/],
  [{ scope: "user" }, /allowUserScopeCreation/],
])("a bad request is named, and writes nothing: %#", async (input, named) => {
  const { create, markdown } = setUp();
  await expect(create(input)).rejects.toThrow(named);
  expect(markdown()).toEqual([]);
});

test("the settings and the check come before the file", async () => {
  const off = setUp({}, { allowModelCreatedDefinitions: false });
  await expect(off.create()).rejects.toThrow("allowModelCreatedDefinitions");
  const failing = setUp({}, {}, () => Promise.reject(new Error("No such tool.")));
  await expect(failing.create()).rejects.toThrow("No such tool.");
  expect([...off.markdown(), ...failing.markdown()]).toEqual([]);

  const allowed = setUp({}, { allowUserScopeCreation: true });
  await allowed.create({ scope: "user", tools: [] });
  expect(await allowed.agents()).toMatchObject([{ source: "user", tools: [] }]);
});

test("an agent is replaced only when told, in the file that has its name", async () => {
  const { at, create, agents } = setUp({ "repo/app/.pi/agents/other.md": OLD });
  await expect(create()).rejects.toThrow("overwrite: true");
  await expect(create({ name: "other", overwrite: true })).rejects.toThrow("already exists");
  expect(readFileSync(at("repo/app/.pi/agents/other.md"), "utf8")).toBe(OLD);
  await create({ overwrite: true });
  expect(await agents()).toMatchObject([{ file: at("repo/app/.pi/agents/other.md"), prompt: "Hunt." }]);
});

test("nothing is written through a link", async () => {
  const { at, create } = setUp({
    "shared/hunter.md": OLD,
    "team/mate.md": OLD.replace("hunter", "mate"),
    "repo/app/.pi/agents/.keep": "",
  });
  symlinkSync(at("shared/hunter.md"), at("repo/app/.pi/agents/hunter.md"));
  symlinkSync(at("team"), at("repo/app/.pi/agents/team"));
  await create({ overwrite: true });
  expect(lstatSync(at("repo/app/.pi/agents/hunter.md")).isFile()).toBe(true);
  expect(readFileSync(at("shared/hunter.md"), "utf8")).toBe(OLD);
  await expect(create({ name: "mate", overwrite: true })).rejects.toThrow("linked folder");
});

test("a project folder that is a link to the user's does not get round allowUserScopeCreation", async () => {
  const { at, create, markdown } = setUp();
  mkdirSync(at("repo/app/.pi"));
  symlinkSync(at("home/.pi/agent/agents"), at("repo/app/.pi/agents"));
  await expect(create()).rejects.toThrow("user's own agents");
  expect(markdown()).toEqual([]);
});
