import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const scouts = (...tasks: string[]) => tasks.map((task) => ({ agent: "scout", task }));
const statuses = (results: { status: string }[]) => results.map(({ status }) => status);

test("parallel tasks keep their order and their limit, and fail or are cancelled alone", async () => {
  const gate = Promise.withResolvers<void>();
  const rig = await createRig({
    settings: { maxConcurrency: 2 },
    script: ({ firstUser }) => (firstUser === "bad" ? { status: 400 } : { chunks: [firstUser, gate.promise] }),
  });

  const running = rig.run({ tasks: scouts("slow", "doomed", "bad", "last") });
  await until(() => rig.model.requests.length === 2, "two requests");
  const { id, runs } = rig.latest();
  expect(runs.map(({ phase }) => phase)).toEqual(["running", "running", "queued", "queued"]);
  rig.dispatcher.cancel(id, runs[1]!.id);
  await rig.model.waitForRequest(({ firstUser }) => firstUser === "last");
  gate.resolve();

  const results = await running;
  expect(statuses(results)).toEqual(["ok", "cancelled", "failed", "ok"]);
  expect([results[0]!.output, results[3]!.output]).toEqual(["slow", "last"]);
});

test("a chain hands over the reply byte for byte", async () => {
  const reply = `/model $& $1 {previous} {task} \u2028 汉字\r\n${"x".repeat(1 << 20)}\n `;
  const rig = await createRig({ script: ({ index }) => (index === 0 ? reply : "Done.") });

  await expect(rig.run({ chain: scouts("{previous}") })).rejects.toThrow("no step comes before it");
  await rig.run({ chain: scouts("a", "{previous}|{task}") });

  expect(rig.model.requests[1]!.firstUser === `${reply}|{task}`).toBe(true);
});

test("a failed step skips the rest, and a retry pays only from there", async () => {
  const rig = await createRig({ script: ({ firstUser, index }) => (index === 1 ? { status: 400 } : `(${firstUser})`) });

  const { id, results } = await rig.dispatcher.run({ chain: scouts("a", "b{previous}", "c{previous}") });
  expect(statuses(results)).toEqual(["ok", "failed", "skipped"]);
  expect(results[2]!.error).toContain("Step 2 (scout)");

  const retried = await rig.dispatcher.retry(id, rig.latest().runs[1]!.id);
  expect(statuses(retried.results)).toEqual(["ok", "ok", "ok"]);
  expect(rig.model.requests.map(({ firstUser }) => firstUser)).toEqual(["a", "b(a)", "b(a)", "c(b(a))"]);
});

test("a workflow runs steps side by side, pauses for an edit, and asks for every approval first", async () => {
  const workflow = [
    "---\nname: wide\ndescription: d\n---",
    "## scout\n\nA {task}",
    "## local\nparallel: true\nmodel: small\n\nB {task}",
    "## planner\npause: true\n\nC {task} {previous}",
  ];
  const rig = await createRig({
    folder: { ".pi/chains/wide.chain.md": workflow.join("\n\n"), ".pi/agents/local.md": agent() },
    script: ({ firstUser, model }) => `${firstUser[0]} on ${model}`,
  });

  const running = rig.run({ workflow: "wide", task: "{previous} $&" });
  await rig.model.waitForRequest();
  expect(rig.asked.map(({ definition }) => definition.name)).toEqual(["wide", "local"]);
  const { runId, question } = await rig.question();
  expect(question).toMatchObject({ kind: "handover", text: expect.stringMatching(/A on main.*B on small/s) });
  expect(rig.model.requests).toHaveLength(2);
  rig.dispatcher.answer(runId, question.id, "edited");

  expect(statuses(await running)).toEqual(["ok", "ok", "ok"]);
  expect(rig.model.requests[2]!.firstUser).toBe("C {previous} $& edited");
});

test("cancelling a chain skips the steps that have not begun", async () => {
  const rig = await createRig({ script: () => ({ end: "stall" }) });
  const running = rig.run({ workflow: "implement", task: "Go" });
  await rig.model.waitForRequest();
  rig.dispatcher.cancelAll();
  expect(statuses(await running)).toEqual(["cancelled", "skipped", "skipped"]);
});

test("an ad-hoc task has its own instructions and tools", async () => {
  const rig = await createRig();
  const [result] = await rig.run({ instructions: "Count sheep.", tools: ["Grep"], task: "Go" });
  expect(result).toMatchObject({ agent: "ad-hoc", status: "ok" });
  expect(rig.model.requests[0]).toMatchObject({ tools: ["grep"], system: expect.stringContaining("Count sheep.") });
});

test("steering reaches the next turn, and a follow-up goes on in the same session", async () => {
  const steered = Promise.withResolvers<void>();
  const rig = await createRig({
    script: inTurns({ chunks: [steered.promise], ...callTool("ls", {}) }, "First.", "Second."),
  });

  const running = rig.dispatcher.run({ agent: "scout", task: "Go" });
  await rig.model.waitForRequest();
  const runId = rig.latest().runs[0]!.id;
  await rig.dispatcher.steer(runId, "/left");
  steered.resolve();
  const { id } = await running;
  await expect(rig.dispatcher.steer(runId, "late")).rejects.toThrow("already finished");
  const { results } = await rig.dispatcher.resume(id, runId, "And then?");

  expect(rig.model.requests.map(({ firstUser, lastUser }) => `${firstUser} ${lastUser}`)).toEqual([
    "Go Go",
    "Go /left",
    "Go And then?",
  ]);
  expect(results).toMatchObject([{ status: "ok", output: "Second.", usage: { turns: 3, input: 300 } }]);
});

test("a pi extension's questions reach the user, and the wait is not counted", async () => {
  const asks = `export default (pi) => pi.on("tool_call", async (_event, { ui }) => {
    const answers = [await ui.select("Which?", ["a", "b"]), await ui.confirm("Sure?", "Really"), await ui.input("Name?"), await ui.editor("Text?", "draft")];
    return { block: true, reason: JSON.stringify(answers) };
  });`;
  const rig = await createRig({
    home: { files: { "extensions/asks.js": asks } },
    script: inTurns(callTool("ls", {}), "Done."),
  });

  const running = rig.run({ agent: "scout", task: "Go" });
  for (const [kind, answer] of [
    ["select", "b"],
    ["confirm", true],
    ["input", undefined],
    ["editor", "final"],
  ] as const) {
    await until(async () => (await rig.question()).question.kind === kind, kind);
    const { runId, question } = await rig.question();
    expect(rig.latest().runs[0]!.clockSince).toBeUndefined();
    rig.dispatcher.answer(runId, question.id, answer);
  }

  expect(statuses(await running)).toEqual(["ok"]);
  expect(rig.model.requests[1]!.toolResults).toEqual(['["b",true,null,"final"]']);
});

const TWO_THEN_PLANNER = {
  "chains/w.chain.md":
    "---\ndescription: d\n---\n## scout\n\na\n\n## scout\nparallel: true\n\nb\n\n## planner\n\n{previous}\n",
};

test("a step that is retried while the one beside it still works is waited for", async () => {
  const slow = Promise.withResolvers<string>();
  const retried = Promise.withResolvers<string>();
  let attempts = 0;
  const rig = await createRig({
    home: { files: TWO_THEN_PLANNER },
    script: ({ firstUser }) => {
      if (firstUser === "a") return attempts++ === 0 ? { status: 400 } : retried.promise;
      return firstUser === "b" ? slow.promise : "Planned.";
    },
  });
  const running = rig.run({ workflow: "w", task: "Go" });
  await until(() => rig.latest().runs[0]!.outcome);
  const retrying = rig.dispatcher.retry(rig.latest().id, rig.latest().runs[0]!.id);
  await until(() => attempts === 2);
  slow.resolve("B.");
  await until(() => rig.latest().runs[1]!.outcome);
  retried.resolve("A.");
  await retrying;

  expect(statuses(await running)).toEqual(["ok", "ok", "ok"]);
  expect(rig.model.requests.at(-1)!.firstUser).toMatch(/A\..*B\./s);
});

test("a step whose neighbour ends while its retry is being planned still lets the chain go on", async () => {
  const slow = Promise.withResolvers<string>();
  let attempts = 0;
  const rig = await createRig({
    home: { files: TWO_THEN_PLANNER },
    script: ({ firstUser }) => (firstUser === "b" ? slow.promise : attempts++ === 0 ? { status: 400 } : "Fine."),
  });
  void rig.run({ workflow: "w", task: "Go" });
  await until(() => rig.latest().runs[0]!.outcome);
  rig.hooks.push({
    async beforeDispatch() {
      slow.resolve("B.");
      await until(() => rig.latest().runs[2]!.outcome);
    },
  });

  const { results } = await rig.dispatcher.retry(rig.latest().id, rig.latest().runs[0]!.id);
  expect(statuses(results)).toEqual(["ok", "ok", "ok"]);
});

test("two failed steps that are retried side by side let the chain go on", async () => {
  const gates = { a: Promise.withResolvers<string>(), b: Promise.withResolvers<string>() };
  const rig = await createRig({
    home: { files: TWO_THEN_PLANNER },
    script: () => ({ status: 400 }),
  });
  const { id } = await rig.dispatcher.run({ workflow: "w", task: "Go" });
  rig.model.reset(({ firstUser }) => (firstUser === "a" || firstUser === "b" ? gates[firstUser].promise : "Planned."));
  const first = rig.dispatcher.retry(id, rig.latest().runs[0]!.id);
  const second = rig.dispatcher.retry(id, rig.latest().runs[1]!.id);
  await until(() => rig.model.requests.length === 2);
  gates.a.resolve("A.");
  await until(() => rig.latest().runs.some(({ output }) => output === "A."));
  gates.b.resolve("B.");
  await second;

  expect(statuses((await first).results)).toEqual(["ok", "ok", "ok"]);
});

test("a caller gets the result of a task that the user retried while the others worked", async () => {
  const [slow, retried] = [Promise.withResolvers<string>(), Promise.withResolvers<string>()];
  let attempts = 0;
  const rig = await createRig({
    script: ({ firstUser }) => (firstUser === "b" ? slow.promise : attempts++ > 0 ? retried.promise : { status: 400 }),
  });
  rig.hooks.push({ afterRun: async ({ run }) => ({ changes: [run.output] }) });
  const running = rig.run({ tasks: scouts("a", "b") });
  await until(() => rig.latest().runs[0]!.outcome);
  void rig.dispatcher.retry(rig.latest().id, rig.latest().runs[0]!.id);
  await until(() => attempts === 2);
  slow.resolve("B.");
  await until(() => rig.latest().runs[1]!.outcome);
  retried.resolve("A.");

  expect(await running).toMatchObject([{ status: "ok", output: "A.", changes: ["A."] }, { status: "ok" }]);
});
