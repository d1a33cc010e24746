import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { agent, createRig, type RigOptions } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { extension, TIMER } from "../support/pi-extensions.ts";
import { createPiHome, PI_CLI } from "../support/pi-home.ts";
import { endLeftoversOf, pisOf, processesOf } from "../support/processes.ts";
import { callTool, inTurns, startScriptedModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const BARE_HOST = fileURLToPath(new URL("../support/bare-host.ts", import.meta.url));
const BACKGROUND = "nohup sleep 601 >/dev/null 2>&1 &";
const HANG = 'fs.writeFileSync("reached", ""); await new Promise(() => {});';
const HANG_AT_SHUTDOWN = `${TIMER} pi.on("session_shutdown", () => new Promise(() => {}));`;
const bash = (command: string) => callTool("bash", { command });
const sleepers = (home: { home: string }) => processesOf(home).filter(({ command }) => command.startsWith("sleep 60"));

async function watchedRig(options: RigOptions) {
  const rig = await createRig(options);
  endLeftoversOf(rig.home);
  return rig;
}

test("one cancel ends a run in a tool, a nested one, a streaming one and a queued one", async () => {
  const replies = {
    tool: bash(`${BACKGROUND} sleep 602`),
    nest: callTool("task", { agent: "worker", task: "tool" }),
    stream: { text: "So far", end: "stall" },
  } as const;
  const rig = await watchedRig({
    home: { files: { "agents/boss.md": agent("tools: read\nallowSubagents: true") } },
    settings: { maxConcurrency: 3 },
    script: ({ firstUser }) => replies[firstUser as keyof typeof replies],
  });
  const tasks = [
    { agent: "worker", task: "tool" },
    { agent: "boss", task: "nest" },
    { agent: "scout", task: "stream" },
  ];
  const running = rig.run({ tasks });
  await until(() => sleepers(rig.home).length === 4 && rig.events.some(({ type }) => type === "delta"));
  const queued = rig.run({ agent: "scout", task: "queued" });
  await until(() => rig.store.live().length === 2);

  rig.dispatcher.cancelAll();

  const cancelled = { status: "cancelled" };
  expect(await running).toMatchObject([cancelled, { ...cancelled, children: [cancelled] }, { output: "So far" }]);
  expect(sleepers(rig.home)).toEqual([]);
  expect(await queued).toMatchObject([cancelled]);
  expect(rig.model.requests).toHaveLength(4);
  rig.pi.spares.cool();
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});

test("a cancel in the moment that a run gets its process sends nothing", async () => {
  const rig = await watchedRig({});
  rig.store.subscribe(({ type }) => type === "started" && rig.dispatcher.cancelAll());

  expect(await rig.run({ agent: "worker", task: "Go" })).toMatchObject([{ status: "cancelled" }]);
  expect(rig.model.requests).toEqual([]);
});

test("a cancel reaches an approval that is open, and a pi that never finishes booting", async () => {
  const rig = await watchedRig({
    folder: { ".pi/agents/theirs.md": agent() },
    home: { files: { "extensions/slow.js": extension(TIMER + HANG) } },
    consent: { askApproval: () => new Promise(() => {}) },
  });
  const settled = Promise.allSettled(["theirs", "scout"].map((name) => rig.run({ agent: name, task: "Go" })));
  await until(() => existsSync(join(rig.folder, "reached")));

  rig.dispatcher.cancelAll();

  expect(await settled).toMatchObject([{ reason: { code: "cancelled" } }, { reason: { code: "cancelled" } }]);
  expect(processesOf(rig.home)).toEqual([]);
});

test("a pi that is killed fails its run, keeps what was said, and leaves no command running", async () => {
  const rig = await watchedRig({ script: () => ({ text: "Starting.", ...bash(`${BACKGROUND} sleep 602`) }) });
  const running = rig.run({ agent: "worker", task: "Go" });
  await until(() => sleepers(rig.home).length === 2);

  for (const { pid } of pisOf(rig.home)) process.kill(pid, "SIGKILL");

  expect(await running).toMatchObject([
    { status: "failed", error: expect.stringContaining("SIGKILL"), output: "Starting.", usage: { turns: 1 } },
  ]);
  expect(sleepers(rig.home)).toEqual([]);
  rig.model.reset(() => "Done.");
  expect(await rig.run({ agent: "scout", task: "Go" })).toMatchObject([{ status: "ok" }]);
});

test("a finished run leaves nothing behind, though an extension hangs at shutdown", async () => {
  const rig = await watchedRig({
    home: { files: { "extensions/stubborn.js": extension(HANG_AT_SHUTDOWN) } },
    script: inTurns(bash(BACKGROUND), "Done."),
  });
  const onStart = () => queueMicrotask(() => rig.pi.spares.cool());
  const results = await rig.run({ agent: "worker", task: "Go" }, { onStart });
  expect(results).toMatchObject([{ status: "ok" }]);
  expect(sleepers(rig.home)).toEqual([]);
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});

test("no variable of the editor's own reaches an agent's shell", async () => {
  const editorOnly = {
    ELECTRON_RUN_AS_NODE: "1",
    VSCODE_IPC_HOOK_CLI: "/run/editor.sock",
    VSCODE_NLS_CONFIG: "{}",
    BROWSER: "/server/bin/helpers/browser.sh",
  };
  const rig = await createRig({ env: { ...editorOnly, MINE: "kept" }, script: inTurns(bash("env"), "Done.") });
  await rig.run({ agent: "worker", task: "Go" });
  const [shown] = rig.model.requests[1]!.toolResults;
  expect(shown).toContain("MINE=kept");
  expect(Object.keys(editorOnly).filter((name) => shown!.includes(`${name}=`))).toEqual([]);
});

test.each([
  { when: "an extension is loading", source: TIMER + HANG },
  { when: "an extension's start hangs", source: `${TIMER} pi.on("session_start", async () => { ${HANG} });` },
  { when: "a command is printing", command: `${BACKGROUND} touch reached; while :; do echo more; done` },
  { when: "pi awaits its answer", source: TIMER, command: BACKGROUND },
  { when: "a shutdown would hang", source: HANG_AT_SHUTDOWN, command: `${BACKGROUND} touch reached; sleep 602` },
])("nothing outlives a host that is killed while $when", async ({ source = "", command = "" }) => {
  const model = await startScriptedModel(() => bash(command));
  onTestFinished(() => model.close());
  const home = createPiHome(model, { files: { "extensions/mine.js": extension(source) } });
  endLeftoversOf(home);
  const folder = tempDir();
  const host = spawn(process.execPath, [BARE_HOST, folder, PI_CLI], { env: home.env });
  let printed = "";
  host.stdout.on("data", (text) => (printed += text));
  await until(() => printed.includes("Holding") || existsSync(join(folder, "reached")));
  expect(pisOf(home).length).toBeGreaterThan(0);

  host.kill("SIGKILL");

  await expect.poll(() => processesOf(home), { timeout: 15_000 }).toEqual([]);
});
