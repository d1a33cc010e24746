import { monitorEventLoopDelay } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { Listings } from "../../src/findings/listings.ts";
import { readReport } from "../../src/findings/report.ts";
import { median, record, time } from "../support/bench.ts";
import { tempDir } from "../support/files.ts";
import { AWKWARD_TEXTS, fill } from "../support/reports.ts";

const FILES = 100_000;
const MEGABYTE = 1024 * 1024;
const CODE = Array.from({ length: 60 }, (_, line) => `const value${line} = compute(${line});\n`).join("");

/** Twenty files to a folder, one of them named `index.ts` in each. */
const pathOf = (n: number) =>
  `packages/p${Math.floor(n / 1000)}/m${Math.floor(n / 20)}/${n % 20 === 0 ? "index" : `file${n}`}.ts`;
const scattered = (n: number) => pathOf((n * 7919) % FILES);

/** A fifth of the references are bare names, as in real reports. */
function finding(n: number): string {
  const path = n % 5 === 0 ? scattered(n + 1).replace(/.*\//, "") : scattered(n);
  const heading = n % 50 === 0 ? "## Warnings (should fix)\n" : "";
  return `${heading}- \`${path}:${(n % 50) + 3}\` - the value is used before it has been checked, so an empty cart fails.\n  \`const value${n % 50} = compute(${n % 50});\`\n`;
}

let root: string;
const listings = new Listings(() => true);

async function read(text: string) {
  const places = { cwd: root, home: root, folders: [{ name: "root", path: root }], touched: [] };
  return readReport(text, places, [await listings.indexOf(root)], "reviewer");
}

beforeAll(() => {
  root = tempDir(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [pathOf(n), CODE])));
});

test("the references of a 1 MB report, in a workspace of 100,000 files", async () => {
  record("list 100,000 files, once in a window", await time(() => listings.indexOf(root), { runs: 1, warmUps: 0 }));
  const report = fill(finding, MEGABYTE);
  expect((await read(report)).findings.length).toBe(report.split("\n- ").length - 1);

  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  record("references of a 1 MB report", await time(() => read(report), { runs: 9 }), { must: 300 });
  await sleep(5);
  delay.disable();
  record("longest block while reading it", delay.max / 1e6, { aim: 16 });
});

test("time is linear in the report, whatever its text", async () => {
  const growth = [];
  const slowest = [];
  for (const piece of Object.values({ finding, ...AWKWARD_TEXTS })) {
    const cost = async (size: number) => {
      const text = fill(piece, size);
      return median(await time(() => read(text), { runs: 3 }));
    };
    const [tenth, whole] = [await cost(MEGABYTE / 10), await cost(MEGABYTE)];
    // Below a few milliseconds, a ratio measures noise.
    growth.push(whole / Math.max(tenth, 5));
    slowest.push(whole);
  }
  record("1 MB against 100 kB of the worst-growing text", Math.max(...growth), { unit: "x", must: 20, aim: 12 });
  record("1 MB of the slowest awkward text", Math.max(...slowest), { aim: 300 });
});
