// 50,000 runs of 8 turns on average, from 500 windows over three years.
import { hash } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { digestFile } from "../../src/system/storage.ts";
import { record } from "../support/bench.ts";
import { type Editor, openEditor } from "../support/editor.ts";
import { tempDir } from "../support/files.ts";
import { writeHistory } from "../support/ledger-history.ts";
import { openWindow } from "../support/ledger.ts";

const RUNS = 50_000;
const OPENINGS = 5;

/** In a new extension host, which has read nothing: from the command to the page's first figures. */
async function openCold(editor: Editor, runs: number, prepare = () => {}) {
  await editor.execute("workbench.action.closeAllEditors");
  await editor.reload();
  prepare();
  await editor.evaluate(({ api }) => api().then(() => undefined));
  // The editor is busy with its own start for a while.
  await editor.page.waitForTimeout(4000);
  const begun = await editor.evaluate(({ vscode, state, require }) => {
    state.delay = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 1 });
    state.delay.enable();
    void vscode.commands.executeCommand("subagent.showLedger");
    return Date.now();
  });
  // Searching the frames takes processor time from what is measured.
  await editor.page.waitForTimeout(1000);
  const page = await editor.webview(".ledger .filters");
  const drawn = await page.evaluate(() => performance.timeOrigin + performance.getEntriesByName("drawn")[0]!.startTime);
  if (runs > 0) expect(await page.locator("tfoot").innerText()).toContain(runs.toLocaleString("en-US"));
  return { ms: drawn - begun, blocked: await editor.evaluate(({ state }) => state.delay.max / 1e6) };
}

test("the ledger page on 50,000 runs", async () => {
  const folder = tempDir();
  const editor = await openEditor({ folder });
  onTestFinished(() => editor.close());
  const empty = [];
  for (let count = 0; count < 3; count++) empty.push((await openCold(editor, 0)).ms);
  record("ledger page ready, no runs", empty);

  const storage = join(editor.storage, "workspaces", hash("sha256", folder).slice(0, 16));
  writeHistory(storage, { runs: RUNS - 200, windows: 500, days: 1000 });
  const { ledger } = openWindow(storage);
  await ledger.stats();
  await ledger.close();
  // About the most that the digest lags behind in use.
  writeHistory(storage, { runs: 200, windows: 2, days: 4, prefix: "new" });

  const openings = [];
  for (let count = 0; count < OPENINGS; count++) openings.push(await openCold(editor, RUNS));
  record(
    "ledger page ready, 50,000 runs",
    openings.map(({ ms }) => ms),
    { must: 500 },
  );
  const rebuilt = await openCold(editor, RUNS, () => rmSync(digestFile(storage)));
  record("ledger page ready, 50,000 runs, digest deleted", rebuilt.ms);
  const blocked = Math.max(...[...openings, rebuilt].map((opening) => opening.blocked));
  record("longest block of the host while the ledger opens", blocked, { must: 50, aim: 16 });
}, 600_000);
