import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { extension, TIMER } from "../support/pi-extensions.ts";
import { endLeftoversOf, processesOf } from "../support/processes.ts";
import { callTool, type Reply } from "../support/scripted-model.ts";

const RUNS = 500;
const AT_ONCE = 2;
const SEED = 1;

const bash = (command: string) => callTool("bash", { command: `nohup sleep 601 >/dev/null 2>&1 & ${command}` });

/** The first reply of each kind of run, and how it must end unless it is cancelled first. */
const FAULTS: Record<string, { reply: Reply; ends: string; timeoutMs?: number }> = {
  none: { reply: "Done.", ends: "ok" },
  background: { reply: bash("true"), ends: "ok" },
  nested: { reply: callTool("task", { agent: "any", task: "killed" }), ends: "ok" },
  denied: { reply: { status: 401 }, ends: "failed" },
  busy: { reply: { status: 429 }, ends: "failed" },
  dropped: { reply: { text: "Half", end: "drop" }, ends: "failed" },
  empty: { reply: {}, ends: "failed" },
  cut: { reply: { text: "Half", finish: "length" }, ends: "failed" },
  garbled: { reply: { chunks: [{ raw: "data: {not json\n\n" }], end: "close" }, ends: "failed" },
  // The shell's parent is pi.
  killed: { reply: bash("kill -9 $PPID; sleep 602"), ends: "failed" },
  terminated: { reply: bash("kill $PPID; sleep 602"), ends: "failed" },
  stalled: { reply: { text: "Half", end: "stall" }, ends: "budget", timeoutMs: 200 },
  hung: { reply: bash("sleep 602"), ends: "budget", timeoutMs: 400 },
};

const handles = () => readdirSync("/dev/fd").length;

test(`${RUNS} runs with random faults each end as they must, and leave no process, handle or temporary file`, async () => {
  const temp = tempDir();
  const rig = await createRig({
    env: { TMPDIR: temp },
    home: {
      settings: { retry: { baseDelayMs: 1, maxRetries: 1 } },
      files: { "agents/any.md": agent("allowSubagents: true"), "extensions/timer.js": extension(TIMER) },
    },
    script: ({ firstUser, turn }) => (turn === 0 ? FAULTS[firstUser]!.reply : "Done."),
  });
  endLeftoversOf(rig.home);
  const plan = fc.record({
    fault: fc.constantFrom(...Object.keys(FAULTS)),
    cancelAfterMs: fc.oneof({ arbitrary: fc.constant(undefined), weight: 3 }, { arbitrary: fc.nat(1000), weight: 1 }),
  });
  const plans = fc.sample(fc.noBias(plan), { seed: SEED, numRuns: RUNS });

  async function atRest() {
    rig.pi.spares.cool();
    await expect.poll(() => processesOf(rig.home)).toEqual([]);
  }
  await rig.run({ agent: "any", task: "killed" });
  await atRest();
  const before = { handles: handles(), temp: readdirSync(temp) };

  async function work() {
    for (let next = plans.pop(); next; next = plans.pop()) {
      const { fault, cancelAfterMs } = next;
      const { ends, timeoutMs } = FAULTS[fault]!;
      const signal = cancelAfterMs === undefined ? undefined : AbortSignal.timeout(cancelAfterMs);
      const { status, error } = await rig.run({ agent: "any", task: fault, timeoutMs }, { signal }).then(
        ([result]) => result!,
        (reason) => ({ status: reason.code, error: reason.message }),
      );
      expect.soft(signal?.aborted ? [ends, "cancelled"] : [ends], `${fault}: ${error}`).toContain(status);
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, work));

  await atRest();
  await expect.poll(handles).toBeLessThanOrEqual(before.handles);
  expect(readdirSync(temp)).toEqual(before.temp);
  expect(readdirSync(rig.folder)).toEqual([]);
  expect(["auth.json", "settings.json"].filter((name) => existsSync(join(rig.home.agentDir, `${name}.lock`)))).toEqual(
    [],
  );
  expect(rig.store.live()).toEqual([]);
});
