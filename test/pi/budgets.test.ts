import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { costOf } from "../support/pi-home.ts";
import { callTool, type ModelRequest } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const TURN_COST = costOf({ input: 100, output: 20, cacheRead: 0, cacheWrite: 0 });
const busy = ({ tools }: ModelRequest) => (tools.length > 0 ? callTool("ls", {}) : "What I have so far.");

test.each([
  [{ maxTurns: 1 }, 1, { kind: "turns", limit: 1, observed: 1 }],
  [{ maxTurns: 3 }, 3, { kind: "turns", limit: 3, observed: 3 }],
  [{ maxTokens: 300 }, 3, { kind: "tokens", limit: 300, observed: 360 }],
  [{ maxCost: TURN_COST * 3 }, 3, { kind: "cost", limit: TURN_COST * 3, observed: expect.closeTo(TURN_COST * 3, 10) }],
])("%o ends in a last turn without tools, after %i requests", async (limit, requests, budget) => {
  const rig = await createRig({ script: busy });

  const [result] = await rig.run({ agent: "scout", task: "Go", ...limit });

  expect(result).toMatchObject({ status: "budget", budget, output: "What I have so far.", usage: { turns: requests } });
  expect(rig.model.requests.map(({ tools }) => tools.length > 0)).toEqual([...Array(requests - 1).fill(true), false]);
  expect(rig.model.requests.at(-1)!.lastUser).toContain("last turn");
});

test("an agent is warned near a limit, and one that goes on calling tools gets no further request", async () => {
  const rig = await createRig({ script: () => callTool("ls", {}) });

  const [result] = await rig.run({ agent: "scout", task: "Go", maxTurns: 10 });

  expect(result).toMatchObject({ status: "budget", usage: { turns: 10 } });
  expect(rig.model.requests.map(({ lastUser }) => /most of|last turn|Go/.exec(lastUser)?.[0]).slice(7)).toEqual([
    "Go",
    "most of",
    "last turn",
  ]);
  expect(rig.latest().runs[0]!.tally.caveats).toEqual([]);
});

test("a turn that overshoots is followed by neither a request nor a summary", async () => {
  const rig = await createRig({
    script: () => ({ ...callTool("ls", {}), usage: { input: 199_000 } }),
    home: { settings: { compaction: { keepRecentTokens: 1 } } },
  });
  const [result] = await rig.run({ agent: "scout", task: "Go", maxTokens: 1000 });
  expect(result!.budget).toEqual({ kind: "tokens", limit: 1000, observed: 199_020 });
  expect(rig.model.requests).toHaveLength(1);
});

test.each([
  ["is whole", {}, []],
  ["is cut off", { finish: "length" }, ["at-least"]],
  ["is cancelled", { end: "stall" }, ["at-least"]],
] as const)("when a summary %s, the spend says whether it is complete", async (how, ending, caveats) => {
  const cancel = new AbortController();
  const rig = await createRig({
    home: { settings: { compaction: { keepRecentTokens: 1 } } },
    script: ({ index }) => {
      if (index === 0) return { ...callTool("ls", {}), usage: { input: 190_000 } };
      if (how === "is cancelled") cancel.abort();
      return index === 1 ? { text: "A summary.", ...ending } : "Done.";
    },
  });
  await rig.run({ agent: "scout", task: "Go" }, { signal: cancel.signal });
  expect(rig.latest().runs[0]!.tally.caveats).toEqual(caveats);
});

test("a time limit ends a hung command", async () => {
  const rig = await createRig({ script: () => ({ text: "Waiting.", ...callTool("bash", { command: "sleep 600" }) }) });
  const [result] = await rig.run({ agent: "worker", task: "Go", timeoutMs: 3000 });
  expect(result).toMatchObject({ status: "budget", output: "Waiting.", budget: { kind: "time", limit: 3000 } });
  expect(result!.budget!.observed).toBeGreaterThanOrEqual(3000);
  expect(rig.model.requests).toHaveLength(1);
});

test("the call beats the file, which beats the default, and 0 lifts a limit", async () => {
  const rig = await createRig({
    settings: { defaultMaxTurns: 1 },
    home: { files: { "agents/short.md": agent("tools: ls\nmaxTurns: 2") } },
    script: (request) => (request.turn < 3 ? busy(request) : "Done."),
  });
  const results = await rig.run({
    tasks: [
      { agent: "scout", task: "a" },
      { agent: "short", task: "b" },
      { agent: "short", task: "c", maxTurns: 0 },
    ],
  });
  expect(results.map(({ status, usage }) => `${status} ${usage.turns}`)).toEqual(["budget 1", "budget 2", "ok 4"]);
});

test("the default cap covers a whole dispatch, and queued tasks send nothing once it is reached", async () => {
  const rig = await createRig({ settings: { defaultMaxCost: TURN_COST * 2, maxConcurrency: 1 } });
  const results = await rig.run({ tasks: ["a", "b", "c"].map((task) => ({ agent: "scout", task })) });
  expect(results.at(-1)).toMatchObject({ status: "budget", budget: { kind: "cost" }, usage: { turns: 0 } });
  expect(rig.model.requests).toHaveLength(2);
});

test("Continue resumes a stopped step with its context, and then the rest of its chain", async () => {
  const rig = await createRig({
    script: (request) => (request.firstUser === "a" && request.turn < 2 ? busy(request) : "All of it."),
  });

  const chain = [
    { agent: "scout", task: "a" },
    { agent: "planner", task: "b: {previous}" },
  ];
  const { id, results } = await rig.dispatcher.run({ chain, maxCost: TURN_COST * 2 });
  expect(results.map(({ status }) => status)).toEqual(["budget", "skipped"]);
  const resumed = await rig.dispatcher.resume(id, rig.latest().runs[0]!.id);

  expect(resumed.results).toMatchObject([{ status: "ok", usage: { turns: 3 } }, { status: "ok" }]);
  expect(rig.model.requests.slice(2)).toMatchObject([
    { firstUser: "a", turn: 2, tools: expect.arrayContaining(["ls"]) },
    { firstUser: "b: All of it." },
  ]);
});

test("Continue gives pi's default tools back to an agent that lists none", async () => {
  const rig = await createRig({
    home: { files: { "agents/open.md": agent("systemPrompt: replace") } },
    script: ({ tools, turn }) => (tools.length > 0 && turn === 0 ? callTool("bash", { command: "true" }) : "So far."),
  });
  const { id } = await rig.dispatcher.run({ agent: "open", task: "Go", maxTurns: 2 });
  expect(rig.model.requests.at(-1)!.tools).toEqual([]);

  await rig.dispatcher.resume(id, rig.latest().runs[0]!.id);

  expect(rig.model.requests.at(-1)!.tools).toEqual(["read", "bash", "edit", "write"]);
});

test("an unpriced model's cost is unknown, and no cap is taken on trust", async () => {
  const rig = await createRig({
    settings: { defaultModel: "unpriced" },
    home: { files: { "agents/capped.md": agent("maxCost: 1") } },
  });
  const task = { agent: "scout", task: "Go" };

  await expect(rig.run({ ...task, maxCost: 1 })).rejects.toThrow("cannot hold");
  await expect(rig.run({ tasks: [task], maxCost: 1 })).rejects.toThrow("cannot hold");
  await expect(rig.run({ agent: "capped", task: "Go" })).rejects.toThrow("cannot hold");
  rig.settings.defaultMaxCost = 1;
  rig.consent.acceptsUncapped = async () => false;
  await expect(rig.run(task)).rejects.toThrow("cannot hold");
  expect(rig.model.requests).toEqual([]);

  rig.consent.acceptsUncapped = async (model) => model === "scripted/unpriced";
  expect(await rig.run(task)).toMatchObject([{ status: "ok", usage: { input: 100, cost: null } }]);
});

test("a task whose process was still starting sends nothing once the cap is reached", async () => {
  const rig = await createRig({ script: () => ({ text: "Done.", usage: { input: 100_000 } }) });
  const firstEnded = () => until(() => rig.latest().runs[0]!.outcome, "the first task's end", 60_000);
  rig.hooks.push({ beforeRun: ({ run }) => (run.step.task === "b" ? firstEnded().then(() => undefined) : undefined) });
  const results = await rig.run({ tasks: ["a", "b"].map((task) => ({ agent: "scout", task })), maxCost: 0.01 });
  expect(results).toMatchObject([
    { status: "ok" },
    { status: "budget", budget: { kind: "cost" }, usage: { turns: 0 } },
  ]);
  expect(rig.model.requests).toHaveLength(1);
});

test("a run's own cost limit is not shared with the runs beside it", async () => {
  const rig = await createRig({
    script: async (request) => {
      if (request.firstUser === "b") return firstEnded().then(() => "Done.");
      await rig.model.waitForRequest(({ firstUser }) => firstUser === "b");
      return request.turn < 2 ? busy(request) : "Done.";
    },
  });
  const firstEnded = (): Promise<unknown> => until(() => rig.latest().runs[0]!.outcome, "the first task's end", 60_000);
  const tasks = ["a", "b"].map((task) => ({ agent: "scout", task, maxCost: TURN_COST * 3.5 }));
  const [first] = await rig.run({ tasks, maxCost: 100 });
  expect(first).toMatchObject({ status: "ok", usage: { turns: 3 } });
});

test("Continue renews a cap that stopped the run just short of its limit", async () => {
  const rig = await createRig({
    script: (request) => {
      if (request.tools.length === 0) return { text: "So far.", usage: { input: 1, output: 1 } };
      return request.turn < 4 ? busy(request) : "All of it.";
    },
  });
  const { id, results } = await rig.dispatcher.run({ agent: "scout", task: "Go", maxCost: TURN_COST * 3 });
  expect(results[0]!.budget!.observed).toBeLessThan(TURN_COST * 3);
  const resumed = await rig.dispatcher.resume(id, rig.latest().runs[0]!.id);
  expect(resumed.results).toMatchObject([{ status: "ok", output: "All of it." }]);
});
