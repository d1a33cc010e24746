import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { callTool } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const MB = 2 ** 20;
const scouts = (count: number) => Array.from({ length: count }, (_, index) => ({ agent: "scout", task: `${index}` }));
const BOSS = { "agents/boss.md": agent("tools: read\nallowSubagents: true") };
const NO_SUMMARIES = { compaction: { enabled: false } };

test("an agent file of 1 MB runs whole, and one byte more spoils only that file", async () => {
  const padded = (bytes: number) => agent("tools: read", "x".repeat(bytes - agent("tools: read", "").length));
  const files = { "agents/under.md": padded(MB), "agents/over.md": padded(MB + 1) };
  const rig = await createRig({ home: { files } });
  await expect(rig.run({ agent: "over", task: "Go" })).rejects.toThrow("1 MB");
  expect(await rig.run({ agent: "under", task: "Go" })).toMatchObject([{ status: "ok" }]);
  expect(rig.model.requests[0]!.system.includes("x".repeat(MB - 100))).toBe(true);
});

test("a task of 8 MB arrives whole, and one byte more is refused before anything starts", async () => {
  const task = `${'"中\n\\\u0001🙂'.padEnd(12, " ").repeat(MB / 2)}`;
  expect(Buffer.byteLength(task)).toBe(8 * MB);
  const rig = await createRig({ home: { settings: NO_SUMMARIES } });
  await expect(rig.run({ agent: "scout", task: `${task}.` })).rejects.toThrow("8 MB");
  expect(rig.events).toEqual([]);
  expect(await rig.run({ agent: "scout", task })).toMatchObject([{ status: "ok" }]);
  expect(rig.model.requests[0]!.firstUser === task).toBe(true);
});

test("64 tasks run, four at a time, and 65 tasks or steps are refused", async () => {
  const fifthQueued = Promise.withResolvers<void>();
  const rig = await createRig({ script: ({ firstUser }) => ({ chunks: [fifthQueued.promise, firstUser] }) });
  await expect(rig.run({ tasks: scouts(65) })).rejects.toThrow("64");
  await expect(rig.run({ chain: scouts(65) })).rejects.toThrow("64");
  let most = 0;
  rig.store.subscribe((_event, { runs }) => {
    most = Math.max(most, runs.filter(({ phase }) => phase === "running").length);
  });

  const running = rig.run({ tasks: scouts(64) });
  await until(() => rig.model.requests.length === 4);
  fifthQueued.resolve();

  expect(await running).toMatchObject(scouts(64).map(({ task }) => ({ status: "ok", output: task })));
  expect(most).toBe(4);
});

test("depth 2 runs, and the call for depth 3 fails, naming both", async () => {
  const rig = await createRig({
    home: { files: BOSS },
    script: ({ turn, toolResults }) => (turn === 0 ? callTool("task", { agent: "boss", task: "On" }) : toolResults[0]!),
  });
  const [result] = await rig.run({ agent: "boss", task: "Go" });
  expect(result!.children).toMatchObject([{ depth: 2, children: [], output: expect.stringMatching(/depth 3.*2/) }]);
});

test("a calling model gets 30,000 characters whole, and beyond that the name of a file with all of them", async () => {
  const tasks = [30_000, 30_001].map((length) => ({ agent: "scout", task: `${length}` }));
  const rig = await createRig({
    home: { files: BOSS },
    script: ({ firstUser, turn }) => {
      if (firstUser !== "Go") return "é".repeat(Number(firstUser));
      return turn === 0 ? { toolCalls: tasks.map((args) => ({ name: "task", args })) } : "Done.";
    },
  });
  await rig.run({ agent: "boss", task: "Go" });
  const [under, over] = rig.model.requests.at(-1)!.toolResults;
  expect(under).toMatch(/\né{30000}$/);
  const [, file] = /\né{30000}\n\n\[Cut .* is in (.*)\]$/.exec(over!)!;
  expect(readFileSync(file!, "utf8")).toHaveLength(30_001);
});
