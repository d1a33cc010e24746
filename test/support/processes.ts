import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";

export interface Process {
  pid: number;
  command: string;
}

/** Every process that has this throwaway home, whoever its parent is now. */
export function processesOf({ home }: { home: string }): Process[] {
  const all = process.platform === "linux" ? listProc() : listPs();
  return all.flatMap(({ environment, ...rest }) => (environment.includes(`HOME=${home}`) ? [rest] : []));
}

/** pi names its process after itself. */
export const pisOf = (home: { home: string }) =>
  processesOf(home).filter(({ command }) => /^pi\b|cli\.js/.test(command));

/** So that a test that fails leaves nothing running. */
export function endLeftoversOf(home: { home: string }): void {
  onTestFinished(() => processesOf(home).forEach(({ pid }) => attempt(() => process.kill(pid, "SIGKILL"))));
}

function listProc() {
  const read = (pid: number, file: string) =>
    (attempt(() => readFileSync(`/proc/${pid}/${file}`, "utf8")) ?? "").replaceAll("\0", " ").trim();
  const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
  return pids.map((pid) => ({ pid, command: read(pid, "cmdline"), environment: read(pid, "environ") }));
}

function listPs() {
  const lines = execFileSync("ps", ["-xEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: Infinity });
  return lines.split("\n").map((line) => ({
    pid: Number.parseInt(line),
    command: line.replace(/^\s*\d+ | [A-Z_]+=.*/g, ""),
    environment: line,
  }));
}

/** The process may have gone. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
