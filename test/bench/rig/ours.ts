// The installed package in an editor, with a probe beside it, and the ways to hand it a job.
import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { createSample } from "../../../scripts/demo/sample.ts";
import { openEditor } from "../../support/editor.ts";
import { chatOf } from "../../support/editor-chat.ts";
import { EXTENSION_ID } from "../../support/editor/profile.ts";
import { createPiHome } from "../../support/pi-home.ts";
import { now, type Script, startScriptedModel } from "../../support/scripted-model.ts";
import { until } from "../../support/until.ts";
import { AGENT, AGENT_FILES, type Contender, isFromAgent, type Job, settle, type Span, toDispatch } from "./job.ts";
import { answerParent } from "./peers.ts";

declare global {
  /** In the extension host: see host-probe.cjs. */
  var benchProbe: { handedAt: number; spawned: number; children: Set<ChildProcess> };
  /** In the page. */
  var enterPressedAt: number;
}

const PROBE = {
  "package.json": { name: "probe", main: "main.cjs", activationEvents: ["*"], observes: EXTENSION_ID },
  "main.cjs": readFileSync(new URL("host-probe.cjs", import.meta.url)),
};

/** How long a user takes to type a task. */
const TYPING_MS = 1000;

/** `start` is when the editor handed the request to the extension, and `asked` when the user or caller made it. */
export interface Way extends Contender {
  run(job: Job): Promise<Span & { asked: number }>;
}

export type Bench = Awaited<ReturnType<typeof openBench>>;

/** Everything that it starts ends with the test. */
export async function openBench({ packages = [] as string[], settings = {} } = {}) {
  const model = await startScriptedModel();
  const cwd = createSample().dir;
  const home = createPiHome(model, { settings: { packages }, files: AGENT_FILES });
  const editor = await openEditor({ folder: cwd, home, settings, extensions: [PROBE] });
  onTestFinished(async () => {
    await editor.close();
    await model.close();
  });
  const { evaluate, page } = editor;

  /** Forgets earlier requests, and says what the agent's model answers. */
  const script = (agent: Script) => model.reset((request) => (isFromAgent(request) ? agent(request) : answerParent()));
  const handedAt = () => evaluate(() => benchProbe.handedAt);
  const runsDone = () =>
    evaluate(async ({ api }) => (await (await api()).stats()).agents.reduce((sum, { ok }) => sum + ok, 0));

  /** Presses Enter on a task that has been typed, and waits for its run to end. */
  async function submit() {
    const before = await runsDone();
    const seen = model.requests.length;
    await page.evaluate(() => {
      const note = (event: Event) => (globalThis.enterPressedAt = performance.timeOrigin + event.timeStamp);
      addEventListener("keydown", note, { capture: true, once: true });
    });
    await sleep(TYPING_MS);
    await settle();
    await page.keyboard.press("Enter");
    await model.waitForRequest(({ index }) => index >= seen);
    await until(async () => (await runsDone()) > before, "the run to end");
    return { asked: await page.evaluate(() => enterPressedAt), start: await handedAt(), end: now() };
  }

  const api: Way = {
    name: "API",
    async run(job) {
      const { start, end, results } = await evaluate(async (host, dispatch) => {
        const extension = await host.api();
        const began = performance.timeOrigin + performance.now();
        const result = await extension.run(dispatch);
        return { start: began, end: performance.timeOrigin + performance.now(), ...result };
      }, toDispatch(job));
      expect(results.map(({ status, error }) => error ?? status)).toEqual(job.tasks.map(() => "ok"));
      return { asked: start, start, end };
    },
  };

  const palette: Way = {
    name: "palette",
    async run({ tasks }) {
      await editor.command("Subagent: Run Agent");
      await editor.pick(AGENT);
      await editor.quickInput
        .filter({ hasText: `Task for ${AGENT}` })
        .locator(".quick-input-box input")
        .fill(tasks[0]!);
      return submit();
    },
  };

  const chat: Way = {
    name: "chat",
    async run({ tasks }) {
      await chatOf(editor).open("pi's default");
      await editor.execute("workbench.action.chat.open", {
        query: `@subagent /run ${AGENT} ${tasks[0]}`,
        isPartialQuery: true,
      });
      return submit();
    },
  };

  const tool: Way = {
    name: "tool",
    async run(job) {
      const asked = await evaluate(async ({ vscode }, input) => {
        const began = performance.timeOrigin + performance.now();
        await vscode.lm.invokeTool("run_subagents", { input, toolInvocationToken: undefined });
        return began;
      }, toDispatch(job));
      return { asked, start: await handedAt(), end: now() };
    },
  };

  return {
    model,
    editor,
    script,
    ways: { api, palette, chat, tool },
    /** For a peer that runs on the same model, folder, Node and pi packages. */
    peerOptions: { model, cwd, packages, node: await evaluate(() => process.execPath) },
    /** The process IDs of the extension's live children. */
    children: () => evaluate(() => [...benchProbe.children].map(({ pid }) => pid!)),
    /** Ends the waiting spare, as ten idle minutes would. */
    async dropSpares() {
      await evaluate(() => benchProbe.children.forEach((child) => child.kill()));
      await until(() => evaluate(() => benchProbe.children.size === 0), "the spare to end");
      await settle();
    },
  };
}
