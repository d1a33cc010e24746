import { mkdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createRig } from "../support/dispatch.ts";
import { scriptedProvider } from "../support/pi-home.ts";
import { pisOf } from "../support/processes.ts";
import { until } from "../support/until.ts";

const tasks = Array.from({ length: 8 }, () => ({ agent: "scout", task: "Go" }));

/** The key is only in auth.json and the model only in settings.json, so a pi that went without either would show. */
async function lockedRig(file: string) {
  const rig = await createRig({
    folder: { ".pi/settings.json": {} },
    settings: { maxConcurrency: 8 },
    home: { settings: { defaultModel: "small" } },
  });
  rig.home.write({
    "models.json": { providers: { scripted: { ...scriptedProvider(rig.model.url), apiKey: undefined } } },
    "auth.json": { scripted: { type: "api_key", key: "from-auth" } },
  });
  const lock = join(rig.home.agentDir, `${file}.lock`);
  mkdirSync(lock);
  const renewal = setInterval(() => utimesSync(lock, new Date(), new Date()), 500);
  const abandon = () => clearInterval(renewal);
  onTestFinished(abandon);

  async function expectEightRuns() {
    expect(await rig.run({ tasks })).toMatchObject(tasks.map(() => ({ status: "ok", model: "scripted/small" })));
    expect(rig.model.requests.map(({ headers }) => headers.authorization)).toEqual(tasks.map(() => "Bearer from-auth"));
  }
  return { rig, abandon, expectEightRuns, release: () => (abandon(), rmSync(lock, { recursive: true })) };
}

const FILES = ["auth.json", "settings.json", "trust.json"];

test.each(FILES)("eight children wait for a lock on %s", async (file) => {
  const { rig, release, expectEightRuns } = await lockedRig(file);
  const released = until(() => pisOf(rig.home).length >= 8).then(() => sleep(8000).then(release));
  await Promise.all([expectEightRuns(), released]);
});

test.each(FILES)("eight children outlast a lock on %s whose holder died", async (file) => {
  const { abandon, expectEightRuns } = await lockedRig(file);
  abandon();
  await expectEightRuns();
});

test.each(FILES)("a lock on %s that is never released is named, and nothing runs", async (file) => {
  const { rig } = await lockedRig(file);
  await expect(rig.run(tasks[0])).rejects.toThrow("locked");
  expect(rig.model.requests).toEqual([]);
});
