import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, createRig, type RigOptions } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { costOf, scriptedProvider } from "../support/pi-home.ts";
import { callTool, type Script } from "../support/scripted-model.ts";

const files = {
  "agents/boss.md": agent("tools: read, ls\nallowSubagents: true\nmodel: small"),
  "agents/short.md": agent("tools: ls\nmaxTurns: 2"),
  "agents/private.md": agent("disable-model-invocation: true"),
};

/** The boss makes these calls, one a turn, and then reports. Its children follow `child`. */
async function runBoss(calls: object[], child: Script = () => "Child done.", options: RigOptions = {}) {
  const script: Script = (request) => {
    if (request.firstUser !== "Lead") return child(request);
    return calls[request.turn] ? callTool("task", calls[request.turn]) : "Boss done.";
  };
  const rig = await createRig({ script, home: { files }, ...options });
  const told = () =>
    rig.model.requests.filter(({ firstUser }) => firstUser === "Lead").flatMap(({ toolResults }) => toolResults);
  return { rig, told, start: (more = {}) => rig.run({ agent: "boss", task: "Lead", ...more }) };
}

test("a delegating agent's calls go through the dispatcher, even with a single slot", async () => {
  const tasks = [
    { agent: "local", task: "a" },
    { instructions: "Be brief.", task: "b" },
  ];
  const options = { settings: { maxConcurrency: 1 }, folder: { ".pi/agents/local.md": agent() } };
  const { rig, told, start } = await runBoss(
    [{ tasks }],
    ({ firstUser }) => (firstUser === "a" ? "y".repeat(30_001) : "Short."),
    options,
  );

  const [result] = await start();

  expect(result).toMatchObject({
    status: "ok",
    usage: { turns: 2 },
    children: [
      { agent: "local", depth: 2 },
      { agent: "ad-hoc", depth: 2 },
    ],
  });
  expect(rig.asked.map(({ definition }) => definition.name)).toEqual(["local"]);
  const [boss, local, adHoc] = rig.model.requests;
  const { description } = boss!.body.tools.at(-1).function;
  expect(description).toMatch(/- scout \(reads only\).*- local/s);
  expect(description).not.toContain("private");
  expect([boss!.tools, local!.tools, adHoc!.tools]).toEqual([["read", "ls", "task"], ["read"], ["read", "ls"]]);
  expect(local!.model).toBe("small");
  const [, file] = /The whole reply is in (.*)\]/.exec(told()[0]!)!;
  expect(readFileSync(file!, "utf8")).toHaveLength(30_001);
  expect(told()[0]).toContain("## 2. ad-hoc: ok\n\nShort.");
});

test("a model cannot widen its tools, folder, provider or choice of agents", async () => {
  const { rig, told, start } = await runBoss([
    { instructions: "x", tools: ["bash"], task: "a" },
    { agent: "scout", task: "a", cwd: ".." },
    { agent: "scout", task: "a", cwd: "out" },
    { agent: "scout", task: "a", model: "other/main" },
    { agent: "private", task: "a" },
  ]);
  symlinkSync(tempDir(), join(rig.folder, "out"), "junction");
  rig.home.write({
    "models.json": { providers: { scripted: scriptedProvider(rig.model.url), other: scriptedProvider(rig.model.url) } },
  });

  const [result] = await start();

  expect(result!.children).toEqual([]);
  const reasons = [
    "cannot have bash",
    "inside the workspace",
    "inside the workspace",
    "may not move it to other/main",
    "only by the user",
  ];
  expect(told()).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
});

test("a model can lower a budget but not raise or lift one", async () => {
  const tasks = [99, 0, 1].map((maxTurns) => ({ agent: "short", task: "a", maxTurns }));
  const { told, start } = await runBoss([{ tasks }], () => callTool("ls", {}));
  const [result] = await start();
  expect(result!.children.map(({ usage }) => usage.turns)).toEqual([2, 2, 1]);
  expect(told()[0]).toContain("BUDGET STOP");
});

test("a call past the nesting limit fails, naming limit and depth", async () => {
  const again: Script = ({ turn, toolResults }) =>
    turn === 0 ? callTool("task", { agent: "scout", task: "b" }) : toolResults[0]!;
  const { start } = await runBoss([{ agent: "boss", task: "a" }], again);
  const [result] = await start();
  expect(result!.children).toMatchObject([
    { output: expect.stringContaining("depth 3, and the limit is 2"), children: [] },
  ]);
});

test("a cost cap covers the whole tree", async () => {
  const turn = costOf({ input: 100, output: 20, cacheRead: 0, cacheWrite: 0 }, "small");
  const { rig, start } = await runBoss([{ agent: "scout", task: "a" }], () => callTool("ls", {}));
  const [result] = await start({ maxCost: turn * 4 });
  expect(result).toMatchObject({
    status: "budget",
    usage: { turns: 1 },
    children: [{ status: "budget", usage: { turns: 3 } }],
  });
  expect(rig.model.requests).toHaveLength(4);
});

test("cancelling a parent cancels what it delegated", async () => {
  const { rig, start } = await runBoss([{ agent: "scout", task: "a" }], () => ({ end: "stall" }));
  const running = start();
  const request = await rig.model.waitForRequest(({ firstUser }) => firstUser === "a");
  rig.dispatcher.cancel(rig.latest().id, rig.latest().runs[0]!.id);
  expect(await running).toMatchObject([{ status: "cancelled", children: [{ status: "cancelled" }] }]);
  expect(await request.aborted).toBe(true);
  expect(rig.model.requests).toHaveLength(2);
});

test("a parent that runs out of time ends without waiting for a slot", async () => {
  const options = { settings: { maxConcurrency: 1 } };
  const { rig, start } = await runBoss([{ agent: "scout", task: "a" }], () => ({ end: "stall" }), options);
  const running = start({ timeoutMs: 5000 });
  await rig.model.waitForRequest(({ firstUser }) => firstUser === "a");
  void rig.run({ agent: "scout", task: "Takes the slot, and keeps it" });
  expect(await running).toMatchObject([{ status: "budget", children: [{ status: "cancelled" }] }]);
});
