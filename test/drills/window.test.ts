// What happens to a run when its window does not stay.
import type { WebSocketRoute } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { processesOf } from "../support/processes.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const repo = createRepo({ "a.ts": "one\n" });
let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel();
  editor = await openEditor({ folder: repo.dir, home: createPiHome(model) });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

const running = (command: RegExp) => processesOf(editor.home).filter((each) => command.test(each.command));
const stats = () => editor.evaluate(async ({ api }) => (await (await api()).stats()).agents);
const start = (request: object) =>
  editor.evaluate(({ vscode, state }, given) => {
    state["result"] = vscode.commands.executeCommand("subagent.run", given);
  }, request);
const results = async () => (await editor.evaluate(({ state }) => state["result"])).results;

test("an agent's shell has the variables that the editor was started with, and none that it added", async () => {
  model.reset(inTurns(callTool("bash", { command: "env -0" }), "Done."));
  await start({ agent: "worker", task: "Show the environment" });
  await results();
  const [shown] = model.requests[1]!.toolResults;
  const added = await editor.evaluate(
    (_host, given) => Object.keys(process.env).filter((name) => !given.includes(name)),
    [...Object.keys(editor.home.env), "PWD", "OLDPWD", "SHLVL", "_", "EXTENSIONS_GALLERY"],
  );
  expect(shown).toContain("PI_OFFLINE=1");
  expect(added).toContain("VSCODE_NLS_CONFIG");
  expect(added.filter((name) => shown!.includes(`${name}=`))).toEqual([]);
});

async function killHost() {
  process.kill(await editor.evaluate(() => process.pid), "SIGKILL");
  await editor.reconnect();
}

test.each([
  ["the window reloads", () => editor.reload()],
  ["the host is killed", killHost],
])("when %s, commands end, and the run is kept as interrupted with its spend", async (task, end) => {
  const turns = async () => (await stats()).reduce((sum, { usage }) => sum + usage.turns, 0);
  const before = await turns();
  model.reset(() => callTool("bash", { command: "nohup sleep 601 >/dev/null 2>&1 & sleep 602" }));
  await start({ chain: [task, "Next"].map((text) => ({ agent: "worker", task: text })) });
  await until(() => running(/^sleep 60/).length === 2);
  await editor.webview('text="Cancel All"');
  const started = running(/^sleep 60|^pi\b/).map(({ pid }) => pid);

  await end();

  await expect.poll(() => running(/./).filter(({ pid }) => started.includes(pid))).toEqual([]);
  await editor.sidebar();
  await expect.poll(() => editor.treeItem(task).innerText()).toContain("Interrupted");
  expect(await turns()).toBe(before + 1);
  expect(model.requests).toHaveLength(1);
  const stopButtons = editor.page.frames().map((frame) => frame.locator('text="Cancel All"').first());
  await expect
    .poll(() => Promise.all(stopButtons.map((button) => button.isVisible().catch(() => false))))
    .not.toContain(true);
});

test("a chain goes on while its remote window is disconnected, and shows whole when it is back", async () => {
  const sockets: WebSocketRoute[] = [];
  let online = Promise.withResolvers<void>();
  online.resolve();
  await editor.page.routeWebSocket(/./, async (socket) => {
    await online.promise;
    sockets.push(socket, socket.connectToServer());
  });
  await editor.reload();
  const disconnected = Promise.withResolvers<void>();
  model.reset(async ({ firstUser, turn }) => {
    await disconnected.promise;
    return turn === 0 ? callTool("write", { path: "a.ts", content: firstUser }) : `${firstUser} is done, see a.ts:1.`;
  });
  await start({ chain: ["First", "Second"].map((task) => ({ agent: "worker", task })) });
  await model.waitForRequest();

  online = Promise.withResolvers();
  await Promise.all(sockets.splice(0).map((socket) => socket.close()));
  disconnected.resolve();
  await model.waitForRequest(({ firstUser, turn }) => firstUser === "Second" && turn === 1);
  online.resolve();

  expect(await results()).toMatchObject([{ status: "ok" }, { status: "ok" }]);
  expect(repo.read("a.ts")).toBe("Second");
  await until(() => editor.webview("text=Second is done"), "the window to come back", 100_000);
});
