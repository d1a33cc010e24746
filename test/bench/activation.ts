import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { record } from "../support/bench.ts";
import { until } from "../support/until.ts";
import { createJob, inRounds, settle } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";

test("activation", async () => {
  const { editor, script, ways } = await openBench();
  const spawned = () => editor.evaluate(() => benchProbe.spawned);

  const [samples = []] = await inRounds([editor], 7, async () => {
    await editor.execute("workbench.action.closeAllEditors");
    await editor.reload();
    await settle();
    await editor.evaluate(({ api }) => api());
    // The editor's own figure, which covers loading the code and calling `activate`.
    await editor.execute("workbench.action.showRuntimeExtensions");
    const shown = editor.page.locator(".runtime-extensions-editor .extension", { hasText: manifest.displayName });
    const ms = await until(async () => /(\d+)ms/.exec(await shown.locator(".activation-time").innerText())?.[1]);
    return { ms: Number(ms), processes: await spawned() };
  });

  record(
    "Activation",
    samples.map(({ ms }) => ms),
    { must: 100, aim: 50 },
  );
  record("Processes started by activation", Math.max(...samples.map(({ processes }) => processes)), {
    unit: "",
    must: 0,
  });

  script(() => "Nothing to report.");
  await ways.api.run(createJob());
  expect(await spawned(), "the probe sees a process when there is one").toBeGreaterThan(0);
});
