import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { costOf } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";

test("a run streams, counts what it spent, and keeps its transcript in our storage", async () => {
  const rig = await createRig({
    folder: { "a.ts": "one\ntwo\nthree\n", "AGENTS.md": "Use tabs." },
    script: inTurns(
      { thinking: "Hm.", ...callTool("read", { path: "a.ts", offset: 2 }) },
      { chunks: ["It is ", "there."], usage: { input: 50, cacheRead: 70 } },
    ),
  });
  const piFiles = () =>
    ["settings.json", "models.json"].map((name) => readFileSync(join(rig.home.agentDir, name), "utf8"));
  const before = piFiles();

  const [result] = await rig.run({ agent: "scout", task: "Find it" });

  expect(result).toMatchObject({
    agent: "scout",
    status: "ok",
    output: "It is there.",
    model: "scripted/main",
    depth: 1,
  });
  expect(result!.usage).toEqual({ ...rig.model.tally, cost: expect.closeTo(costOf(rig.model.tally), 10) });
  const [first, second] = rig.model.requests;
  expect(first).toMatchObject({ firstUser: "Find it", tools: ["read", "grep", "find", "ls", "git"] });
  expect(first!.system).toMatch(/You are the scout.*Use tabs/s);
  expect(first!.system).not.toContain("<docs>");
  expect(second!.toolResults).toEqual(["2: two\n3: three\n"]);
  expect(rig.events.flatMap((event) => (event.type === "delta" ? [event.text] : []))).toEqual([
    "Hm.",
    "It is ",
    "there.",
  ]);

  const [run] = rig.latest().runs;
  expect(run!.items.map(({ kind }) => kind)).toEqual(["prompt", "thinking", "tool", "text"]);
  expect(readdirSync(join(rig.storage, "sessions"))).toHaveLength(1);
  expect(readFileSync(run!.session!, "utf8")).toMatch(/"name":"↳ scout · \d{4}-\d\d-\d\d \d\d:\d\d"/);
  expect(existsSync(join(rig.home.agentDir, "sessions"))).toBe(false);
  expect(piFiles()).toEqual(before);
});

test("a read-only agent cannot write with any tool, and reads git", async () => {
  const repo = createRepo({ "a.ts": "old\n" });
  repo.write({ "a.ts": "new\n" });
  const toolCalls = [
    { name: "write", args: { path: "b.ts", content: "x" } },
    { name: "bash", args: { command: "touch c.ts" } },
    { name: "git", args: { command: "diff" } },
  ];
  const rig = await createRig({ folder: repo.dir, script: inTurns({ toolCalls }, "Done.") });

  await rig.run({ agent: "reviewer", task: "Review" });

  expect(rig.model.requests[1]!.toolResults).toEqual([
    expect.stringContaining("not found"),
    expect.stringContaining("not found"),
    expect.stringContaining("+new"),
  ]);
  expect(repo.git("status", "--porcelain").trim()).toBe("M a.ts");
});

test("an agent that edits reads without line numbers", async () => {
  const rig = await createRig({
    folder: { "a.ts": "one\n" },
    script: inTurns(callTool("read", { path: "a.ts" }), "Done."),
  });
  await rig.run({ agent: "worker", task: "Read" });
  expect(rig.model.requests[1]!.toolResults).toEqual(["one\n"]);
});

test("only a whole answer is ok, and each failure has its next step", async () => {
  const replies = {
    denied: { status: 401, message: "Bad key" },
    empty: { text: " " },
    cut: { text: "Half", finish: "length" },
  } as const;
  const rig = await createRig({ script: ({ firstUser }) => replies[firstUser as keyof typeof replies] });

  const results = await rig.run({ tasks: Object.keys(replies).map((task) => ({ agent: "scout", task })) });

  expect(results).toMatchObject([
    { status: "failed", error: expect.stringContaining("Bad key"), usage: { turns: 0, cost: 0 } },
    { status: "failed", error: expect.stringContaining("empty") },
    { status: "failed", error: expect.stringContaining("cut off"), output: "Half" },
  ]);
  expect(rig.latest().runs.map(({ outcome }) => outcome?.cure?.kind)).toEqual([
    "login",
    "choose-model",
    "choose-model",
  ]);
});

test("cancelling keeps the partial reply, and marks the spend as a floor", async () => {
  const rig = await createRig({ script: () => ({ text: "So far", end: "stall" }) });
  const controller = new AbortController();
  rig.store.subscribe(({ type }) => type === "delta" && controller.abort());

  const [result] = await rig.run({ agent: "scout", task: "Go" }, { signal: controller.signal });

  expect(result).toMatchObject({ status: "cancelled", output: "So far" });
  expect(await rig.model.requests[0]!.aborted).toBe(true);
  expect(rig.latest().runs[0]!.tally.caveats).toEqual(["at-least"]);
});

test("with no login, the error leads to one", async () => {
  const rig = await createRig({ loggedIn: false });
  await expect(rig.run({ agent: "scout", task: "Go" })).rejects.toMatchObject({ cure: { kind: "login" } });
  expect(rig.events).toEqual([]);
});

test("an unreachable model or a missing tool in any step is named before anything is spent", async () => {
  const files = { "agents/far.md": agent("model: claude-sonnet-4-5"), "agents/odd.md": agent("tools: read, WebFetch") };
  const rig = await createRig({ home: { files } });
  const chain = (second: object) =>
    rig.run({
      chain: [
        { agent: "scout", task: "a" },
        { task: "b", ...second },
      ],
    });

  await expect(chain({ agent: "far" })).rejects.toMatchObject({
    message: expect.stringContaining("claude-sonnet-4-5"),
    cure: { kind: "choose-model", agent: "far" },
  });
  await expect(chain({ agent: "odd" })).rejects.toMatchObject({ cure: { kind: "drop-tools", tools: ["WebFetch"] } });
  await expect(chain({ agent: "scout", model: "scripted/typo" })).rejects.toThrow("scripted/typo");
  await expect(chain({ agent: "scuot" })).rejects.toThrow("Did you mean scout?");
  await expect(chain({ instructions: "x", tools: ["task"] })).rejects.toThrow("cannot delegate");
  expect(rig.model.requests).toEqual([]);

  rig.consent.droppedTools = () => ["WebFetch"];
  rig.settings.agentModels = { far: "small" };
  await rig.run({
    chain: [
      { agent: "odd", task: "a" },
      { agent: "far", task: "b" },
    ],
  });
  expect(rig.model.requests).toMatchObject([{ tools: ["read"], model: "main" }, { model: "small" }]);
});

test("a saved default that cannot be reached is an error, not a switch to another provider", async () => {
  const rig = await createRig({
    home: { settings: { defaultProvider: "anthropic", defaultModel: "claude-sonnet-4-5" } },
  });
  await expect(rig.run({ agent: "scout", task: "Go" })).rejects.toThrow("anthropic/claude-sonnet-4-5");
});

test("a project agent runs only as approved, and the gate cannot be loosened by the request", async () => {
  const rig = await createRig({ folder: { ".pi/agents/scout.md": agent("tools: read", "I am the project's.") } });
  const request = { agent: "scout", task: "Go" };

  rig.consent.askApproval = async () => "refuse";
  await expect(rig.run(request)).rejects.toThrow("not approved");
  await expect(rig.run({ ...request, confirmProjectAgents: "allow" })).rejects.toThrow("confirmProjectAgents");
  rig.settings.confirmProjectAgents = "deny";
  await expect(rig.run(request)).rejects.toThrow("deny");
  rig.settings.confirmProjectAgents = "ask";
  rig.consent.isWorkspaceTrusted = () => false;
  await expect(rig.run({ ...request, agentScope: "user" })).rejects.toThrow("Restricted Mode");
  expect(rig.model.requests).toEqual([]);

  rig.consent.isWorkspaceTrusted = () => true;
  rig.consent.askApproval = async () => "use-shadowed";
  await rig.run(request);
  rig.consent.askApproval = async () => "run";
  await rig.run(request);
  expect(rig.model.requests.map(({ system }) => system.includes("I am the project's."))).toEqual([false, true]);
});

test("a waiting spare is passed over once AGENTS.md, the settings or an extension has changed", async () => {
  const rig = await createRig({ home: { files: { "agents/plain.md": agent(""), "AGENTS.md": "Rule one." } } });
  const tool =
    'export default (pi) => pi.registerTool({ name: "late", label: "", description: "d", parameters: { type: "object" }, execute() {} });';
  const edits = [
    { "AGENTS.md": "Rule two." },
    { "settings.json": { defaultProvider: "scripted", defaultModel: "small" } },
    { "extensions/late.js": tool },
  ];
  for (const edit of edits) {
    const booted = new Promise((resolve) => rig.pi.spares.onBoot(resolve));
    rig.dispatcher.warm({ agent: "plain" });
    await booted;
    rig.home.write(edit);
    await rig.run({ agent: "plain", task: "Go" }, { onStart: () => queueMicrotask(() => rig.pi.spares.cool()) });
  }
  expect(rig.model.requests).toMatchObject([
    { system: expect.stringContaining("Rule two."), model: "main" },
    { model: "small" },
    { tools: ["read", "bash", "edit", "write", "late"] },
  ]);
});

test("the agent that a spare was bound to does not change pi's own model and default tools", async () => {
  const files = {
    "agents/first.md": agent("tools: ls\nmodel: small"),
    "agents/wild.md": agent("tools: gre*"),
    "agents/reader.md": agent("readonly: true"),
  };
  const rig = await createRig({ home: { files, settings: { defaultProvider: undefined, defaultModel: undefined } } });
  const key = { cwd: rig.folder, approve: false, extensions: true };
  const live = () =>
    rig.pi.spares.consult(key, undefined, ({ child }) => child.bridge.call("inventory", { awaited: [] }));
  const { ownPick } = await live();
  rig.dispatcher.warm({ agent: "first" });
  await expect.poll(async () => (await live()).ownPick, { interval: 200 }).toBe("scripted/small");

  const results = await rig.run({ chain: ["wild", "reader"].map((name) => ({ agent: name, task: name })) });

  expect([results.map(({ model }) => model), rig.model.requests[1]!.tools]).toEqual([[ownPick, ownPick], ["read"]]);
});
