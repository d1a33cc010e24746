// Journals such as years of heavy use would leave.
import { mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname } from "node:path";
import type { JournalRecord } from "../../src/ledger/journal-format.ts";
import { NO_SPEND } from "../../src/run/tally.ts";
import { journalFile } from "../../src/system/storage.ts";

const AGENTS = [
  "scout",
  "worker",
  "reviewer",
  "scout",
  "planner",
  "ad-hoc",
  "worker",
  "test-writer",
  "docs",
  "security",
  "triage",
];
const MODELS = ["acme/large", "acme/small", "other/medium"];
const TURN_MS = 4000;

/** Runs of 2 to 14 turns, three to a dispatch, spread evenly over `days` up to now. */
export function writeHistory(storage: string, { runs = 0, windows = 1, days = 1, prefix = "old" }) {
  const now = Date.now();
  for (let window = 0; window < windows; window++) {
    const id = `${prefix}-${window}`;
    const journal: JournalRecord[] = [
      { v: 1, type: "window", at: 0, window: { id, pid: 2 ** 30, host: hostname(), workspace: "shop" } },
    ];
    for (
      let index = Math.floor((window * runs) / windows);
      index < Math.floor(((window + 1) * runs) / windows);
      index++
    ) {
      const first = index - (index % 3);
      const name = (number: number) => `${number.toString(36).padStart(8, "0")}-${prefix}1b2c3`;
      const [agent, model] = [AGENTS[index % AGENTS.length]!, MODELS[(index >> 2) % MODELS.length]!];
      const run = { v: 1, type: "run", run: name(index), dispatch: name(first), agent, depth: 1, model } as const;
      let at = Math.round(now - 120_000 - ((runs - first) / runs) * days * 86_400_000) + (index % 3) * 15_000;
      journal.push({ ...run, at, status: "running", ms: 0 });
      for (let turn = 0; turn < 2 + ((index * 7) % 13); turn++) {
        const tokens = { input: 900 + (index % 700), output: 150 + turn * 31, cacheRead: 4000 * turn, cacheWrite: 800 };
        const tally = { ...NO_SPEND, turns: 1, ...tokens, cost: (tokens.input * 3 + tokens.output * 15) / 1e6 };
        journal.push({ ...run, at: (at += TURN_MS), status: "running", ms: TURN_MS, tally });
      }
      journal.push({ ...run, at, status: index % 17 === 0 ? "failed" : index % 23 === 0 ? "budget" : "ok", ms: 0 });
    }
    const file = journalFile(storage, id);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, journal.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }
}
