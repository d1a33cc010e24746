import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { test } from "vitest";
import { record } from "../support/bench.ts";
import { createJob } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";

test("idle, which takes ten minutes", async () => {
  const { script, ways, children, editor } = await openBench();
  script(() => "Nothing to report.");
  await editor.sidebar();
  await ways.api.run(createJob("parallel", 8));
  await ways.api.run(createJob("chain", 3));

  await sleep(10_000);
  const spares = await children();
  record("Processes ten seconds after the last run", spares.length, { unit: "", must: 1 });
  const { stdout: kilobytes } = await execa`ps -o rss= -p ${spares[0]!}`;
  record("Resident memory of a spare", Number(kilobytes) / 1024, { unit: "MB" });

  await sleep(595_000);
  record("Processes ten minutes after the last run", (await children()).length, { unit: "", must: 0 });
});
