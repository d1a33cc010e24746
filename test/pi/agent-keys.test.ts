// What the keys of an agent file do to a real child. Budgets and delegation have files of their own.
import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";

const EXTENSION = `export default (pi) => pi.registerTool({
  name: "web_fetch", label: "Fetch", description: "Fetches.", parameters: { type: "object", properties: {} },
  execute: async () => ({ content: [{ type: "text", text: "fetched" }], details: {} }),
});`;
const skill = (name) => `---\nname: ${name}\ndescription: The ${name} skill\n---\nDo it so.\n`;

/** Runs an agent for each set of keys, and gives the first request that each made. */
async function firstRequests(agents, options = {}) {
  const names = Object.keys(agents);
  const rig = await createRig({
    folder: { "AGENTS.md": "Project rules." },
    home: {
      files: {
        ...Object.fromEntries(names.map((name) => [`agents/${name}.md`, agent(agents[name], "My own prompt.")])),
        "AGENTS.md": "Personal rules.",
        "extensions/web.js": EXTENSION,
        "skills/knitting/SKILL.md": skill("knitting"),
        "skills/welding/SKILL.md": skill("welding"),
      },
    },
    ...options,
  });
  const results = await rig.run({ tasks: names.map((name) => ({ agent: name, task: name })) });
  const requests = Object.fromEntries(
    names.map((name) => [name, rig.model.requests.find(({ firstUser }) => firstUser === name)]),
  );
  return { rig, results, ...requests };
}

test("the keys about tools, prompt and model shape the first request", async () => {
  const { plain, listed, denied, reader, bare, replaced } = await firstRequests({
    plain: "color: red",
    listed: "tools: Read, Glob, web_fetch\nskills: knitting\neffort: high\ninheritGlobalContext: false",
    denied: "disallowedTools: Bash, WebFetch\npermission:\n  edit: deny\nmodel: main:low\nallowSubagents: true",
    reader: "permissionMode: plan\nprovider: scripted\nmodel: small\ninheritProjectContext: false",
    bare: "isolated: true",
    replaced: "tools: none\nprompt_mode: replace\ninheritProjectContext: false",
  });

  expect(plain).toMatchObject({ model: "main", tools: ["read", "bash", "edit", "write", "web_fetch"] });
  expect(plain.system).toMatch(/.+My own prompt\..*Personal rules\..*Project rules\./s);
  expect(plain.system).not.toMatch(/knitting|welding/);

  expect(listed).toMatchObject({ tools: ["read", "find", "web_fetch"], body: { reasoning_effort: "high" } });
  expect(listed.system).toMatch(/Project rules.*knitting/s);
  expect(listed.system).not.toMatch(/welding|Personal rules/);

  expect(denied).toMatchObject({ model: "main", tools: ["read", "task"], body: { reasoning_effort: "low" } });
  expect(reader).toMatchObject({ model: "small", tools: ["read"] });
  expect(reader.system).not.toMatch(/(Personal|Project) rules/);
  expect(bare.tools).toEqual(["read", "bash", "edit", "write"]);
  expect(replaced).toMatchObject({ tools: [], system: "My own prompt." });
});

test("other tools' spellings of budgets stop a run", async () => {
  const { results } = await firstRequests(
    {
      turns: "tools: ls\nsteps: 2",
      tokens: "tools: ls\nmax_tokens: 200",
      cost: "tools: ls\nmaxBudgetUsd: $0.001",
      time: "timeoutSeconds: 0.3",
    },
    { script: ({ firstUser }) => (firstUser === "time" ? { end: "stall" } : callTool("ls", {})) },
  );
  expect(results.map(({ budget }) => [budget?.kind, budget?.limit])).toEqual([
    ["turns", 2],
    ["tokens", 200],
    ["cost", 0.001],
    ["time", 300],
  ]);
});

test("an agent's own limits on whom it calls, and how deep, hold", async () => {
  const call = (name) => callTool("task", { agent: name, task: `as ${name}` });
  const scripts = {
    boss: inTurns(call("scout"), call("middle"), "Done."),
    "as middle": inTurns(call("planner"), "Done."),
  };
  const { rig, results } = await firstRequests(
    { boss: "allowNestedSubagents: true\ntools: Agent(middle)\nmaxSubagentDepth: 2" },
    {
      folder: { ".pi/agents/middle.md": agent("allowSubagents: true") },
      settings: { maxDepth: 5 },
      script: (request) => scripts[request.firstUser](request),
    },
  );
  expect(results[0].children).toMatchObject([{ agent: "middle", children: [] }]);
  expect(rig.model.requests.flatMap(({ toolResults }) => toolResults)).toEqual([
    expect.stringContaining("may not call scout"),
    expect.stringMatching(/depth 3/),
    expect.stringContaining("Done."),
  ]);
});

test.each([
  [{}, "medium"],
  [{ defaultThinkingLevel: "low" }, "low"],
  [{ defaultThinkingLevel: "low", modelThinkingLevels: { "scripted/main": "high" } }, "high"],
])("an agent's model thinks as pi would have it, though pi's default model cannot: %j", async (settings, effort) => {
  const rig = await createRig({ home: { settings: { defaultModel: "small", ...settings } } });
  await rig.run({ agent: "scout", task: "Go", model: "main" });
  expect(rig.model.requests[0]!.body.reasoning_effort).toBe(effort);
});
