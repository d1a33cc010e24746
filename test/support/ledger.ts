// A window's ledger over a storage folder, and the events of made-up runs for it to record.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { openLedger } from "../../src/ledger/ledger.ts";
import type { Status } from "../../src/protocol/api.ts";
import { DEFAULT_FILTER, type Query } from "../../src/protocol/ledger.ts";
import type { RunEvent, RunPlan, Tally } from "../../src/protocol/run-events.ts";
import { RunStore } from "../../src/run/store.ts";
import { NO_SPEND } from "../../src/run/tally.ts";
import { tempDir } from "./files.ts";

const EMPTY_SESSION = join(tempDir({ "session.jsonl": "" }), "session.jsonl");

export const newStorage = () => join(tempDir(), "workspace");

export const journalsOf = (storage: string) =>
  readdirSync(join(storage, "journals")).map((name) => join(storage, "journals", name));

/** Closed when the test ends. */
export function openWindow(storage = newStorage(), { store = new RunStore(), workspace = "shop" } = {}) {
  const errors: unknown[] = [];
  const ledger = openLedger({ storage, store, workspace, onWriteError: (error) => errors.push(error) });
  onTestFinished(() => ledger.close());
  return {
    ...{ storage, store, ledger, errors, history: ledger.history },
    emit(id: string, ...events: (RunEvent | RunEvent[])[]) {
      for (const event of events.flat()) store.emit(id, event);
    },
    view: async (query: Partial<Query> = {}) =>
      ledger.view({ ...DEFAULT_FILTER, ...query }, await ledger.accounts(query.scope ?? "workspace")),
  };
}

export const dispatched = (id: string, mode: "single" | "parallel" | "chain" = "single"): RunEvent => ({
  type: "dispatched",
  plan: { id, title: `Secret title of ${id}`, mode, at: Date.now() },
});

export const planned = (id: string, plan: Partial<RunPlan> = {}): RunEvent => ({
  type: "planned",
  plan: { id, agent: "scout", depth: 1, stage: 0, step: { task: "Secret task", cwd: "/shop" }, budgets: {}, ...plan },
});

export const started = (
  runId: string,
  { at = Date.now(), model = "p/main", session = EMPTY_SESSION } = {},
): RunEvent => ({
  type: "started",
  ...{ runId, at, model, session, contextWindow: 1000, cwd: "/shop", budgets: {} },
});

/** By default one turn of 100 tokens in and 20 out, for a quarter of a dollar. */
export function spent(runId: string, more: Partial<Tally> & { at?: number; model?: string } = {}): RunEvent {
  const { at = Date.now(), model = "p/main", ...tally } = more;
  return {
    type: "spent",
    runId,
    at,
    model,
    tally: { ...NO_SPEND, turns: 1, input: 100, output: 20, cost: 0.25, ...tally },
  };
}

export const ended = (runId: string, status: Status = "ok", at = Date.now()): RunEvent => ({
  type: "ended",
  ...{ runId, at, outcome: { status } },
});

/** A dispatch of one run, with the same id, that takes one turn and `ms`, and ends at `at`. */
export function wholeRun(
  id: string,
  more: Partial<Tally> & {
    agent?: string;
    status?: Status;
    at?: number;
    ms?: number;
    model?: string;
    session?: string;
  } = {},
): RunEvent[] {
  const { agent = "scout", status, at = Date.now(), ms = 0, model, session, ...tally } = more;
  const start = started(id, { at: at - ms, model, session });
  return [dispatched(id), planned(id, { agent }), start, spent(id, { at, model, ...tally }), ended(id, status, at)];
}

export type Order = { emit: [string, RunEvent[]]; next?: "die" | "flush" };

/** A window in a process of its own. `fileBlocks` limits the size of its files, as a full disk would. */
export function spawnWindow(storage: string, fileBlocks?: number) {
  const command = [process.execPath, fileURLToPath(import.meta.resolve("./ledger-window.ts")), storage];
  const [file, ...args] = fileBlocks ? ["sh", "-c", `ulimit -f ${fileBlocks}; exec "$@"`, "sh", ...command] : command;
  const child = spawn(file!, args, { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  return {
    pid: child.pid!,
    /** Resolves once the events are written, or have failed to be. */
    async emit(id: string, ...events: (RunEvent | RunEvent[])[]) {
      child.send({ emit: [id, events.flat()], next: "flush" } satisfies Order);
      return (await once(child, "message"))[0] as { errors: string[]; cost: number; output: string };
    },
    /** The process is killed in the very tick of the last event. */
    async die(id = "", ...events: RunEvent[]) {
      child.send({ emit: [id, events], next: "die" } satisfies Order);
      await exited;
    },
  };
}
