import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";
import { createJob, settle, toDispatch } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";

const REPORT = "- `src/cart.js:12` - the discount is taken off before shipping is added.\n".repeat(100);

test("host memory over 500 runs", async () => {
  const { editor, script } = await openBench();

  /** Runs more, each a dispatch of its own in the panel, and resolves to the megabytes then in use. */
  async function after(runs: number) {
    for (let done = 0; done < runs; done += 2) {
      script(inTurns(callTool("read", { path: "src/cart.js" }), { chunks: REPORT.split(/(?<=\n)/) }));
      const pair = await Promise.all([0, 1].map(() => editor.execute("subagent.run", toDispatch(createJob()))));
      expect(pair.map(({ results }) => results[0].status)).toEqual(["ok", "ok"]);
    }
    await settle();
    return editor.evaluate(async ({ require }) => {
      const session = new (require("node:inspector/promises").Session)();
      session.connect();
      await session.post("HeapProfiler.collectGarbage");
      session.disconnect();
      const { heapUsed, external, rss } = process.memoryUsage();
      return { live: (heapUsed + external) / 2 ** 20, resident: rss / 2 ** 20 };
    });
  }

  const early = await after(50);
  const late = await after(450);
  record("Host memory after 50 runs, live", early.live, { unit: "MB" });
  record("Host memory, growth from 50 to 500 runs, live", late.live - early.live, { unit: "MB", must: 20 });
  record("Host memory, growth from 50 to 500 runs, resident", late.resident - early.resident, { unit: "MB", must: 20 });
});
