// Drives the recorder's hooks as the dispatcher does, on real files and real git, without pi.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { Changes } from "../../src/changes/changes.ts";
import type { Scope } from "../../src/changes/summary.ts";
import type { RunPlan } from "../../src/protocol/run-events.ts";
import { RunStore } from "../../src/run/store.ts";
import { tempDir, writeFiles } from "./files.ts";

export function createChanges(folder: string, storage = tempDir(), store = new RunStore()) {
  const report = (error: unknown) => {
    throw error;
  };
  const changes = new Changes({ storage, store, folders: () => [folder], report });
  const turn =
    (direction: "undo" | "redo") =>
    async (dispatchId: string, scope: Scope = {}) => {
      const journal = await changes.journal(dispatchId);
      return changes.turn(journal, await changes.undoable(journal, scope), direction);
    };

  async function start(dispatchId: string = randomUUID(), step: Partial<RunPlan["step"]> = {}) {
    const id = randomUUID();
    if (!store.get(dispatchId))
      store.emit(dispatchId, { type: "dispatched", plan: { id: dispatchId, title: "t", mode: "parallel", at: 0 } });
    const plan = { id, agent: "a", depth: 1, stage: 0, step: { task: "t", cwd: folder, ...step }, budgets: {} };
    store.emit(dispatchId, { type: "planned", plan });
    const state = () => store.get(dispatchId)!.runs.find((run) => run.id === id)!;
    const context = () => ({
      dispatch: store.get(dispatchId)!,
      run: state(),
      canWrite: true,
      signal: new AbortController().signal,
    });
    const cwd = (await changes.hooks.beforeRun(context()))?.cwd ?? plan.step.cwd;
    store.emit(dispatchId, {
      type: "started",
      runId: id,
      at: 0,
      model: "m",
      contextWindow: 0,
      session: "",
      cwd,
      budgets: {},
    });

    /** Begins a call, of `write` if it has a file, and gives the function that ends it. */
    async function open(name?: string) {
      const call = { callId: randomUUID(), tool: name ? "write" : "bash", path: name && join(cwd, name) };
      await changes.hooks.beforeWrite(context(), call);
      return () => changes.hooks.afterWrite(context(), call);
    }
    return {
      ...{ id, dispatchId, cwd, open },
      view: () => state().changes!,
      diff: () => changes.hooks.diff(context()),
      async write(name: string, content: string | Uint8Array) {
        const close = await open(name);
        writeFiles(cwd, { [name]: content });
        await close();
      },
      async shell(command: string) {
        const close = await open();
        execFileSync("sh", ["-ec", command], { cwd, stdio: "pipe" });
        await close();
      },
      async end() {
        const report = await changes.hooks.afterRun(context());
        store.emit(dispatchId, { type: "ended", runId: id, at: 0, outcome: { status: "ok" } });
        await changes.publish(dispatchId);
        return report!.changes;
      },
    };
  }
  return { changes, store, storage, start, undo: turn("undo"), redo: turn("redo") };
}

/** Every folder, link and file under `dir` with its mode and bytes. `.git` counts only if it is `dir` itself. */
export function treeOf(dir: string, prefix = ""): Record<string, string> {
  const entries = readdirSync(dir)
    .filter((name) => name !== ".git")
    .flatMap((name): [string, string][] => {
      const path = join(dir, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) return [[prefix + name, "folder"], ...Object.entries(treeOf(path, `${prefix}${name}/`))];
      if (stats.isSymbolicLink()) return [[prefix + name, `-> ${readlinkSync(path)}`]];
      return [[prefix + name, `${(stats.mode & 0o777).toString(8)} ${readFileSync(path, "latin1")}`]];
    });
  return Object.fromEntries(entries);
}

/** Lines "1" to "9", with some replaced. */
export function numbered(replaced: Record<number, string> = {}, eol = "\n"): string {
  return Array.from({ length: 9 }, (_, at) => (replaced[at + 1] ?? at + 1) + eol).join("");
}
