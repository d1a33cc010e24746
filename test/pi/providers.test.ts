import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createRig } from "../support/dispatch.ts";
import { writeFiles } from "../support/files.ts";
import { extension } from "../support/pi-extensions.ts";
import { costOf, scriptedProvider } from "../support/pi-home.ts";
import { callTool, type Reply } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

test("a run recovers from a 429, a dropped stream and a stall, and keeps only the whole reply", async () => {
  const replies: Reply[] = [
    { status: 429 },
    { text: "Dropped", end: "drop" },
    { text: "Closed", end: "close" },
    { text: "Stalled", end: "stall" },
    "Whole.",
  ];
  const rig = await createRig({
    home: { settings: { httpIdleTimeoutMs: 1000, retry: { baseDelayMs: 1, maxRetries: 8 } } },
    script: ({ index }) => replies[index] ?? "Whole.",
  });

  expect(await rig.run({ agent: "scout", task: "Go" })).toMatchObject([
    { status: "ok", output: "Whole.", usage: { turns: 1 } },
  ]);
  const [run] = rig.latest().runs;
  expect(run!.items).toContainEqual({ kind: "notice", level: "warning", text: expect.stringMatching(/Retrying.*429/) });
  expect(run!.tally.caveats).toEqual(["at-least"]);
});

test("a provider that never recovers ends the run with the cause and the partial reply", async () => {
  const replies = {
    busy: { status: 429, message: "Slow down" },
    closed: { text: "Half", end: "close" },
    stalled: { text: "Half", end: "stall" },
  } as const;
  const rig = await createRig({ script: ({ firstUser }) => replies[firstUser as keyof typeof replies] });
  const tasks = Object.keys(replies).map((task) => ({
    agent: "scout",
    task,
    timeoutMs: task === "stalled" ? 1500 : 0,
  }));

  expect(await rig.run({ tasks })).toMatchObject([
    { status: "failed", error: expect.stringContaining("Slow down") },
    { status: "failed", error: expect.stringContaining("provider"), output: "Half" },
    { status: "budget", budget: { kind: "time" } },
  ]);
});

test("every block of a reply counts, and text survives being split at each byte", async () => {
  const text = "中文 🙂 a\u2028b\u2029c\r\n";
  const event = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { content: text } }] })}\n\n`;
  // pi's adapter for this API joins all text in one block, so an extension adds the others.
  const source = `pi.on("message_end", ({ message }) => message.role !== "assistant" ? undefined : { message: { ...message,
    content: [...message.content, { type: "thinking", thinking: "Hm." }, { type: "text", text: "Second." }] } });`;
  const rig = await createRig({
    home: { files: { "extensions/blocks.js": extension(source) } },
    script: () => ({ chunks: [...Buffer.from(event)].map((byte) => ({ raw: Uint8Array.of(byte) })), paceMs: 1 }),
  });
  expect(await rig.run({ agent: "scout", task: "Go" })).toMatchObject([{ status: "ok", output: `${text}\n\nSecond.` }]);
});

test("cache warming during a long command is counted, and stops at the cost cap", async () => {
  const usage = { input: 0, output: 0, cacheRead: 150_000, cacheWrite: 0 };
  // pi weighs a warming by the last reply's usage, so the long command comes second.
  const commands = ["true", "until [ -e go ]; do sleep 0.1; done"];
  const rig = await createRig({ script: ({ turn }) => ({ ...callTool("bash", { command: commands[turn] }), usage }) });
  const provider = scriptedProvider(rig.model.url);
  // pi warms ten seconds before the cache expires.
  const models = provider.models.map((model) => ({ ...model, promptCache: { short: 10.3 } }));
  rig.home.write({ "models.json": { providers: { scripted: { ...provider, models } } } });

  const running = rig.run({ agent: "worker", task: "Go", maxCost: costOf(usage) * 7.5 });
  await until(() => rig.model.requests.length >= 8);
  await sleep(1000);
  writeFiles(rig.folder, { go: "" });

  expect(await running).toMatchObject([
    { status: "budget", usage: { turns: 2, cost: expect.closeTo(costOf(usage) * 8, 10) } },
  ]);
  expect(rig.model.requests).toHaveLength(8);
});

test("Bedrock, which refuses earlier tool calls without tools, is still told of them on the last turn", async () => {
  const bodies: string[] = [];
  const server = createServer((request, response) => {
    void readText(request).then((body) => (bodies.push(body), response.writeHead(400).end("{}")));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const rig = await createRig({
    script: ({ turn }) => (turn === 0 ? callTool("ls", {}) : "Done."),
    env: { AWS_BEDROCK_SKIP_AUTH: "1", AWS_BEDROCK_FORCE_HTTP1: "1", AWS_EC2_METADATA_DISABLED: "true" },
  });
  const { id } = await rig.dispatcher.run({ agent: "scout", task: "Go" });
  const provider = scriptedProvider(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  rig.home.write({ "models.json": { providers: { scripted: { ...provider, api: "bedrock-converse-stream" } } } });
  rig.settings.defaultMaxTurns = 1;

  await rig.dispatcher.resume(id, rig.latest().runs[0]!.id);

  expect(bodies[0]).toMatch(/"toolUse".*last turn/);
  expect(JSON.parse(bodies[0]!)).toHaveProperty("toolConfig");
});
