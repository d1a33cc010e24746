import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { MARKER_VARIABLE } from "../protocol/bridge.ts";

/** A process may fork between our look and our signal. */
const ROUNDS = 3;

/**
 * Ends what a child's shell commands left running. Such processes have their own groups and may have lost their
 * parent, but they still carry the child's marker. Windows does not show another process's environment.
 */
export async function sweepStrays(marker: string): Promise<void> {
  if (process.platform === "win32") return;
  const variable = `${MARKER_VARIABLE}=${marker}`;
  const find = process.platform === "linux" ? findInProc : findWithPs;
  for (let round = 0; round < ROUNDS; round++) {
    const strays = (await find(variable).catch(() => [])).filter((pid) => pid !== process.pid && pid !== process.ppid);
    if (strays.filter(kill).length === 0) return;
  }
}

function kill(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}

async function findInProc(variable: string): Promise<number[]> {
  const pids = (await readdir("/proc")).map(Number).filter(Number.isInteger);
  const environments = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/environ`, "latin1").catch(() => "")));
  return pids.filter((_pid, index) => environments[index]?.includes(variable));
}

async function findWithPs(variable: string): Promise<number[]> {
  const options = { env: {}, maxBuffer: Infinity };
  const { stdout } = await promisify(execFile)("/bin/ps", ["-xEww", "-o", "pid=,command="], options);
  return stdout.split("\n").flatMap((line) => (line.includes(variable) ? [Number.parseInt(line)] : []));
}
