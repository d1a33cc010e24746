// Faults that show only as silence, so each takes as long as the wait for it.
import { chmodSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { createRig } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { extension, TIMER } from "../support/pi-extensions.ts";
import { createPiHome } from "../support/pi-home.ts";
import { endLeftoversOf, processesOf } from "../support/processes.ts";
import { until } from "../support/until.ts";

const GO = { agent: "scout", task: "Go" };

async function rigWithExtension(source: string) {
  const rig = await createRig({ home: { files: { "extensions/mine.js": extension(source) } } });
  endLeftoversOf(rig.home);
  return rig;
}

async function expectNothingLeft(rig: Awaited<ReturnType<typeof createRig>>) {
  await rig.close();
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
}

test("a pi on PATH that never tells its version holds up no cancel, and gives way to the packaged one", async () => {
  const bin = tempDir({ pi: "#!/bin/sh\nsleep 601\necho 1.11.0\n" });
  chmodSync(join(bin, "pi"), 0o755);
  const env = { PATH: bin + delimiter + createPiHome().env["PATH"] };
  const rig = await createRig({ settings: { piPath: undefined }, env });
  endLeftoversOf(rig.home);
  const probing = () => processesOf(rig.home).some(({ command }) => command === "sleep 601");

  const cancelled = rig.run(GO);
  await until(probing);
  rig.dispatcher.cancelAll();
  await expect(cancelled).rejects.toMatchObject({ code: "cancelled" });
  expect(probing()).toBe(true);

  expect(await rig.run(GO)).toMatchObject([{ status: "ok" }]);
  await expectNothingLeft(rig);
}, 60_000);

test("an extension that takes the task for itself fails the run", async () => {
  const rig = await rigWithExtension('pi.on("input", () => ({ action: "handled" }));');
  expect(await rig.run(GO)).toMatchObject([{ status: "failed", error: expect.stringContaining("extensions") }]);
  await expectNothingLeft(rig);
});

test("an extension that never lets pi start is a clear error", async () => {
  const rig = await rigWithExtension(`${TIMER} pi.on("session_start", () => new Promise(() => {}));`);
  await expect(rig.run(GO)).rejects.toThrow(/did not start.*extensions/);
  await expectNothingLeft(rig);
});

test.each([
  ["waits for ever", "new Promise(() => {})"],
  ["spins", "{ for (;;); }"],
])("the time limit ends a run whose extension %s", async (_fault, body) => {
  const rig = await rigWithExtension(`${TIMER} pi.on("turn_start", () => ${body});`);
  expect(await rig.run({ ...GO, timeoutMs: 2000 })).toMatchObject([{ status: "budget", budget: { kind: "time" } }]);
  await expectNothingLeft(rig);
});

test("an extension that crashes pi in a run is named", async () => {
  const rig = await rigWithExtension(
    'pi.on("turn_start", () => new Promise(() => setTimeout(() => { throw new Error("Oops"); })));',
  );
  expect(await rig.run(GO)).toMatchObject([{ status: "failed", error: expect.stringMatching(/mine\.js.*Oops/s) }]);
  await expectNothingLeft(rig);
});
