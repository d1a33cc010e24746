import { type ChildProcess, execFile, execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { MARKER_VARIABLE } from "../protocol/bridge.ts";

/** A process may fork between our look and our signal. */
const ROUNDS = process.platform === "win32" ? 0 : 3;
const PS_ARGS = ["-xEww", "-o", "pid=,command="];
const PS_OPTIONS = { env: {}, maxBuffer: Infinity, encoding: "latin1" } as const;

/**
 * Ends what a child's shell commands left running. Such processes have their own groups and may have lost their
 * parent, but they still carry the child's marker. Windows does not show another process's environment.
 */
export async function sweepStrays(marker: string): Promise<void> {
  for (let round = 0; round < ROUNDS; round++) if (!killMarked(await listProcesses().catch(() => []), marker)) return;
}

/** The same, for a process that is exiting. */
export function sweepStraysSync(marker: string): void {
  for (let round = 0; round < ROUNDS; round++) if (!killMarked(attempt(listProcessesSync) ?? [], marker)) return;
}

/** On Windows, which has no sweep, this takes the descendants too. They can be found only while the process lives. */
export async function killTree(child: Pick<ChildProcess, "pid" | "exitCode" | "kill">): Promise<void> {
  if (process.platform === "win32" && child.exitCode === null) {
    const taskkill = join(process.env.SystemRoot ?? String.raw`C:\Windows`, "System32", "taskkill.exe");
    await promisify(execFile)(taskkill, ["/F", "/T", "/PID", String(child.pid)], { windowsHide: true }).catch(
      () => undefined,
    );
  }
  child.kill("SIGKILL");
}

/** Returns whether it found any. */
function killMarked(processes: readonly string[], marker: string): boolean {
  const marked = processes.filter((line) => line.includes(`${MARKER_VARIABLE}=${marker}`));
  const pids = marked.map((line) => Number.parseInt(line));
  const strays = pids.filter((pid) => pid > 1 && pid !== process.pid && pid !== process.ppid);
  return strays.filter((pid) => attempt(() => process.kill(pid, "SIGKILL"))).length > 0;
}

/** Each entry is a process's id and then its environment. */
async function listProcesses(): Promise<string[]> {
  if (process.platform !== "linux")
    return (await promisify(execFile)("/bin/ps", PS_ARGS, PS_OPTIONS)).stdout.split("\n");
  const pids = (await readdir("/proc")).filter(Number);
  return Promise.all(pids.map(async (pid) => `${pid} ${await readFile(environOf(pid), "latin1").catch(() => "")}`));
}

function listProcessesSync(): string[] {
  if (process.platform !== "linux") return execFileSync("/bin/ps", PS_ARGS, PS_OPTIONS).split("\n");
  const pids = readdirSync("/proc").filter(Number);
  return pids.map((pid) => `${pid} ${attempt(() => readFileSync(environOf(pid), "latin1")) ?? ""}`);
}

function environOf(pid: string): string {
  return `/proc/${pid}/environ`;
}

/** The process may have gone, or be another user's. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
