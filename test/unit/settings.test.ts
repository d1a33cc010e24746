import { expect, test } from "vitest";
import manifest from "../../package.json";
import { resolveSettings, SETTING_KEYS } from "../../src/policy/settings.ts";

const piFile = (file, subagents) => subagents && { file, text: JSON.stringify({ subagents }) };
const resolve = ({ user = {}, repository = {}, pi, piRepository }) =>
  resolveSettings({
    user,
    repository,
    piUser: piFile("mine.json", pi),
    piRepository: piFile("theirs.json", piRepository),
  });

test("the manifest declares every setting, with the default that applies", () => {
  const declared = manifest.contributes.configuration.properties;
  const defaults = resolve({});
  for (const key of SETTING_KEYS)
    expect(defaults[key] ?? null, key).toEqual(
      declared[`subagent.${key}`].default === "" ? null : declared[`subagent.${key}`].default,
    );
  expect(defaults.problems).toEqual([]);
});

const SHARED = [
  ["confirmProjectAgents", "deny", "allow"],
  ["allowModelCreatedDefinitions", false, true],
  ["allowUserScopeCreation", false, true],
  ["maxDepth", 1, 5],
  ["defaultMaxTurns", 10, 0],
  ["defaultTimeoutMs", 1000, 900_000],
];

test.each(SHARED)("%s comes from pi's settings where the editor's is unset", (key, tight, loose) => {
  for (const [a, b] of [
    [tight, loose],
    [loose, tight],
  ]) {
    expect(resolve({ pi: { [key]: a } })[key]).toBe(a);
    expect(resolve({ user: { [key]: b }, pi: { [key]: a } })[key]).toBe(b);
  }
});

test.each(SHARED)("either file of a repository may tighten %s, and neither loosen it", (key, tight, loose) => {
  for (const place of ["repository", "piRepository"]) {
    expect(resolve({ user: { [key]: loose }, [place]: { [key]: tight } })).toMatchObject({
      [key]: tight,
      problems: [],
    });
    expect(resolve({ pi: { [key]: tight }, [place]: { [key]: loose } })).toMatchObject({
      [key]: tight,
      problems: [expect.stringContaining(key)],
    });
  }
  expect(resolve({ user: { [key]: loose }, repository: { [key]: loose }, piRepository: { [key]: tight } })[key]).toBe(
    tight,
  );
});

test("a repository may set or lower the cost cap, and cannot choose a model or a pi", () => {
  expect(resolve({ repository: { defaultMaxCost: 2 } }).defaultMaxCost).toBe(2);
  for (const defaultMaxCost of [2, 0, null]) {
    expect(resolve({ user: { defaultMaxCost: 1 }, repository: { defaultMaxCost } }).defaultMaxCost).toBe(1);
  }
  const repository = { piPath: "./pi", defaultModel: "a/b", agentModels: { scout: "a/b" }, chatModels: ["a/b"] };
  const piRepository = { file: "theirs.json", text: '{"defaultModel": "b", "subagents": {"defaultModel": "a/b"}}' };
  const settings = resolveSettings({ user: {}, repository, piRepository });
  expect({ ...settings, problems: [] }).toEqual(resolve({}));
  expect(settings.problems).toHaveLength(4);
});

test("a bad value names itself, and leaves the safe default in force", () => {
  const settings = resolve({
    user: { confirmProjectAgents: "dney", maxConcurrency: 0 },
    pi: { confirmProjectAgents: "allow", maxDepth: "deep", defaultMaxTurns: -1, theirOwnKey: 1 },
  });
  expect(settings).toMatchObject({ confirmProjectAgents: "ask", maxConcurrency: 4, maxDepth: 2, defaultMaxTurns: 50 });
  expect(settings.problems).toEqual([
    'subagent.confirmProjectAgents must be "ask", "allow" or "deny", not "dney".',
    'subagents.maxDepth in mine.json must be a whole number from 1, not "deep".',
    expect.stringContaining("defaultMaxTurns"),
    expect.stringContaining("maxConcurrency"),
  ]);
});

test("values are read as people type them", () => {
  const pi = { confirm_project_agents: " Deny", allowModelCreatedDefinitions: "False", defaultMaxTurns: "7" };
  expect(resolve({ pi })).toMatchObject({
    confirmProjectAgents: "deny",
    allowModelCreatedDefinitions: false,
    defaultMaxTurns: 7,
    problems: [],
  });
});

test.each(['{"subagents": {', "[]", '{"subagents": 1}'])("a file that holds %s is named", (text) => {
  expect(resolveSettings({ user: {}, repository: {}, piUser: { file: "mine.json", text } })).toEqual({
    ...resolve({}),
    problems: [expect.stringContaining("mine.json")],
  });
});

test("pi's saved default is passed on", () => {
  const piUser = { file: "mine.json", text: '{"defaultProvider": "acme", "defaultModel": "small"}' };
  expect(resolveSettings({ user: {}, repository: {}, piUser }).piDefault).toEqual({ provider: "acme", model: "small" });
});
