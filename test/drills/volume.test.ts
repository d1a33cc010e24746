// Far more output than any real run has, with the panel open.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { tempDir } from "../support/files.ts";
import { createPiHome } from "../support/pi-home.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const MB = 2 ** 20;
/** Processor time, which other programs do not add to. */
const LONGEST_BLOCK_MS = 2000;

let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel();
  const home = createPiHome(model, {
    settings: { compaction: { enabled: false } },
    // Without it, each request would carry all the replies before it.
    files: {
      "extensions/forget.js":
        'export default (pi) => pi.on("context", ({ messages }) => ({ messages: messages.slice(0, 1) }));',
    },
  });
  editor = await openEditor({ folder: tempDir(), home });
});
afterAll(() => Promise.all([editor?.close(), model?.close()]));

/** Runs a request several times, and reports what the extension host still holds and how long it was blocked. */
async function measure(request: object, times = 1) {
  const measured = await editor.evaluate(
    async ({ vscode, api, require }, given) => {
      await api();
      require("node:v8").setFlagsFromString("--expose-gc");
      const collect = require("node:vm").runInNewContext("gc");
      const held = () => (collect(), collect(), process.memoryUsage().heapUsed + process.memoryUsage().external);
      const before = held();
      let [last, blockedMs] = [process.cpuUsage(), 0];
      const ticks = setInterval(() => {
        blockedMs = Math.max(blockedMs, process.cpuUsage(last).user / 1000);
        last = process.cpuUsage();
      }, 5);
      const runOnce = async () => {
        const { results } = await vscode.commands.executeCommand<any>("subagent.run", given.request);
        return { status: results[0].status, error: results[0].error, length: results[0].output.length };
      };
      const runs = [];
      for (let index = 0; index < given.times; index++) runs.push(await runOnce());
      clearInterval(ticks);
      return { runs, blockedMs, heldMb: (held() - before) / 2 ** 20 };
    },
    { request: { timeoutMs: 0, maxTurns: 0, ...request }, times },
  );
  console.log(`Held ${Math.round(measured.heldMb)} MB more; blocked for ${Math.round(measured.blockedMs)} ms at most.`);
  expect.soft(measured.blockedMs).toBeLessThan(LONGEST_BLOCK_MS);
  model.reset();
  return measured;
}

test("a command prints 500 MB", async () => {
  const command = `yes '中文 🙂 \u2028 line' | head -c ${440 * MB}; head -c ${60 * MB} /dev/zero | tr '\\0' x`;
  model.reset(({ index }) => (index === 0 ? callTool("bash", { command }) : "Done."));
  const { runs, heldMb } = await measure({ agent: "worker", task: "Print" });
  expect(runs).toMatchObject([{ status: "ok" }]);
  expect(heldMb).toBeLessThan(30);
});

test("one run says 500 MB", async () => {
  // pi ends a run with one record that holds all of it, and a string cannot reach 512 MiB.
  const text = `${"word ".repeat(199)}end\n\n`.repeat(20_000);
  model.reset(({ index }) => (index < 25 ? { text, ...callTool("ls", {}) } : "Done."));
  const { runs, heldMb } = await measure({ agent: "scout", task: "Talk" });
  expect(runs).toEqual([{ status: "ok", length: 5 }]);
  expect(heldMb).toBeLessThan(50);
});

test("nine runs each answer with one line of 60 MB, which arrives whole", async () => {
  model.reset(inTurns("x".repeat(60 * MB)));
  const { runs, heldMb } = await measure({ agent: "scout", task: "Answer" }, 9);
  expect(runs).toEqual(runs.map(() => ({ status: "ok", length: 60 * MB })));
  expect(heldMb).toBeLessThan(300);
});

test("a reply past the limit for one message fails its run, and says why", async () => {
  model.reset(inTurns("x".repeat(130 * MB)));
  const { runs } = await measure({ agent: "scout", task: "Overflow" });
  expect(runs).toMatchObject([{ status: "failed", error: expect.stringContaining("128 MB") }]);
});
