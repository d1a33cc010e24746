import { appendFileSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { copyForTerminal } from "../../src/ledger/terminal-copy.ts";
import { agent, createRig, type RigOptions } from "../support/dispatch.ts";
import { newStorage, openWindow } from "../support/ledger.ts";
import { costOf } from "../support/pi-home.ts";
import { callTool, inTurns, type Reply } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const AGENTS = {
  "agents/reader.md": agent(),
  "agents/shell.md": agent("tools: bash"),
  "agents/boss.md": agent("tools: read\nallowSubagents: true"),
};

/** A window: the real dispatcher and pi, with a ledger on them. */
async function open({ storage = newStorage(), home, ...options }: RigOptions) {
  const rig = await createRig({
    folder: { "a.txt": "alpha\n" },
    ...options,
    storage,
    home: { ...home, files: AGENTS },
    ports: { load: (id) => window.history.load(id) },
  });
  const window = openWindow(storage, { store: rig.store });
  return { ...window, ...rig };
}
type Window = Awaited<ReturnType<typeof open>>;

/** As a later window finds them: the figures are the provider's own, and the replay is what was live. */
async function expectFaithful({ storage, history, model, latest }: Window, caveats: string[] = []) {
  history.flush();
  const later = openWindow(storage);
  const { total } = await later.view();
  const { turns: _, ...tokens } = model.tally;
  expect(total.tally).toMatchObject({ ...tokens, cost: expect.closeTo(costOf(model.tally), 10), caveats });
  expect(await later.history.load(latest().id)).toEqual(latest());
  return total;
}

const read = { ...callTool("read", { path: "a.txt" }), thinking: "Hm.", text: "Looking." };

test("retries, a dropped reply, a steer and a follow-up are counted once, and replay as they were seen", async () => {
  const steered = Promise.withResolvers<void>();
  const replies: Reply[] = [
    { status: 429 },
    { ...read, chunks: [steered.promise], usage: { input: 11, cacheWrite: 900 } },
    { text: "Broken o", end: "drop" },
    { text: "It says alpha.", usage: { input: 13, cacheRead: 900 } },
    { status: 500 },
    "Still alpha.",
  ];
  const window = await open({ script: ({ index }) => replies[index]! });
  const running = window.dispatcher.run({ agent: "reader", task: "What is in a.txt?" });
  await window.model.waitForRequest(({ index }) => index === 1);
  const runId = window.latest().runs[0]!.id;
  await window.dispatcher.steer(runId, "Be brief.");
  steered.resolve();
  await window.dispatcher.resume((await running).id, runId, "Sure?");

  expect(await expectFaithful(window, ["at-least"])).toMatchObject({ runs: 1, ok: 1, tally: { turns: 3 } });
  const [run] = window.latest().runs;
  expect(run!.items.map(({ kind }) => kind).join(" ")).toBe(
    "prompt notice thinking text tool prompt text notice text prompt notice text",
  );

  expect(dirname(run!.session!)).toBe(join(window.storage, "sessions"));
  const entries = readFileSync(run!.session!, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries.filter(({ type }) => type === "session_info")).toMatchObject([
    { name: expect.stringMatching(/^↳ reader · \d{4}-\d\d-\d\d \d\d:\d\d$/) },
  ]);
});

test("a steer during the final report adds its answer to the hand-over, and a follow-up starts afresh", async () => {
  const steered = Promise.withResolvers<void>();
  const replies: Reply[] = [
    read,
    { chunks: ["The ", steered.promise, "report."] },
    read,
    "One more.",
    "Built.",
    "Yes.",
  ];
  const window = await open({ script: ({ index }) => replies[index]! });
  const step = (task: string) => ({ agent: "reader", task });
  const running = window.dispatcher.run({ chain: [step("Look"), step("{previous}")] });
  await window.model.waitForRequest(({ index }) => index === 1);
  const runId = window.latest().runs[0]!.id;
  await window.dispatcher.steer(runId, "Anything else?");
  steered.resolve();
  const { id, results } = await running;

  expect(results.map(({ output }) => output)).toEqual(["The report.\n\nOne more.", "Built."]);
  expect(window.model.requests[4]!.firstUser).toBe("The report.\n\nOne more.");
  await expectFaithful(window);
  expect((await window.dispatcher.resume(id, runId, "Sure?")).results[0]!.output).toBe("Yes.");
});

test("a summary of earlier turns is paid for, and the turns still replay", async () => {
  let turns = 0;
  const window = await open({
    folder: { "a.txt": "alpha beta gamma\n".repeat(500) },
    home: { settings: { compaction: { keepRecentTokens: 1000 } } },
    script: ({ tools }) => {
      if (tools.length === 0) return { text: "A summary.", usage: { input: 7777 } };
      return [read, { ...read, usage: { input: 195_000 } }, "Done."][turns++]!;
    },
  });
  await window.run({ agent: "reader", task: "Read it twice." });
  expect(window.model.requests.some(({ tools }) => tools.length === 0)).toBe(true);
  expect(await expectFaithful(window)).toMatchObject({ runs: 1, ok: 1, tally: { turns: 3 } });
});

test("chain steps, nested parallel runs and ad-hoc runs are each a run, and no parent pays for a child", async () => {
  const tasks = [
    { agent: "reader", task: "One" },
    { instructions: "Be quick.", tools: ["read"], task: "Two" },
  ];
  const window = await open({
    script: (request) =>
      request.firstUser === "Lead" ? inTurns(callTool("task", { tasks }), "Led.")(request) : "Done.",
  });
  await window.run({
    chain: [
      { agent: "boss", task: "Lead" },
      { agent: "reader", task: "After {previous}" },
    ],
  });
  await expectFaithful(window);
  expect(
    (await window.ledger.stats()).agents.map((each) => [each.agent, each.runs, each.usage.turns, each.maxDepth]).sort(),
  ).toEqual([
    ["ad-hoc", 1, 1, 2],
    ["boss", 1, 2, 1],
    ["reader", 2, 2, 2],
  ]);
});

test("runs that are cut off in a reply or a command, or stopped by a budget, replay as they were seen", async () => {
  const window = await open({
    script: ({ firstUser, tools }) => {
      if (firstUser === "Talk") return { thinking: "So.", text: "Half a", end: "stall" };
      if (firstUser === "Loop") return tools.length > 0 ? read : "Out of turns.";
      return callTool("bash", { command: "echo begun; sleep 60" });
    },
  });
  const tasks = [
    { agent: "reader", task: "Talk" },
    { agent: "shell", task: "Wait" },
    { agent: "reader", task: "Loop", maxTurns: 3 },
  ];
  const running = window.run({ tasks });
  await until(() => /"Half a".*"output":"begun.*"status":"budget"/.test(JSON.stringify(window.latest().runs)));
  window.dispatcher.cancelAll();
  await running;
  expect(await expectFaithful(window, ["at-least"])).toMatchObject({ runs: 3, ok: 0, budgetStops: 1 });
});

test("a window that closes leaves its run interrupted, and a later one continues it and the steps after it", async () => {
  const first = await open({ script: inTurns(read, { text: "It says", end: "stall" }) });
  const running = first.run({
    chain: [
      { agent: "reader", task: "One" },
      { agent: "reader", task: "Two" },
    ],
  });
  await until(() => JSON.stringify(first.latest()).includes("It says"));
  await first.close();
  await running;
  await expectFaithful(first, ["at-least"]);
  await first.ledger.close();
  const { id, runs } = first.latest();
  expect(runs.map(({ outcome }) => outcome?.status)).toEqual(["interrupted", "skipped"]);

  const copy = await copyForTerminal(first.storage, id, runs[0]!);
  const said = {
    type: "message",
    timestamp: new Date().toISOString(),
    message: { role: "user", content: "In a terminal" },
  };
  appendFileSync(copy.session, `${JSON.stringify(said)}\n`);
  expect(await copyForTerminal(first.storage, id, runs[0]!)).toEqual(copy);
  expect(readFileSync(copy.session, "utf8")).toContain("In a terminal");

  const second = await open({ storage: first.storage, folder: first.folder });
  const { results } = await second.dispatcher.resume(id, runs[0]!.id);
  expect(results.map(({ status }) => status)).toEqual(["ok", "ok"]);
  const sent = JSON.stringify(second.model.requests[0]!.body);
  expect(sent).toContain("alpha");
  expect(sent).not.toContain("In a terminal");
  second.history.flush();
  const later = openWindow(first.storage);
  expect(await later.history.load(id)).toEqual(second.latest());
  expect((await later.view()).total).toMatchObject({ runs: 2, ok: 2, tally: { turns: 3, input: 300 } });
});
