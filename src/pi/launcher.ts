import { setTimeout as delay } from "node:timers/promises";
import type { Inventory } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import { PiChild } from "./child.ts";
import { watchInputs } from "./inputs.ts";
import type { PiCommand, PiLocator } from "./locate.ts";

/** pi treats a lock on its settings as stale after ten seconds. */
const SETTINGS_LOCK_MS = 15_000;
const SETTINGS_LOCKED = /settings.*lock/i;

/** What cannot be bound after boot. */
export interface SpareKey {
  cwd: string;
  /** Lets pi load the project's resources. */
  approve: boolean;
  extensions: boolean;
  /** The session to go on with. */
  session?: string;
}

export interface Booted {
  child: PiChild;
  session: string;
  inventory: Inventory;
  /** Whether a new process would be the same as this one. */
  isFresh(): boolean;
}

export interface LauncherOptions {
  locator: PiLocator;
  bridge: string;
  sessions: string;
  agentDir: string;
  env: NodeJS.ProcessEnv;
  piPath(): string | undefined;
  log(line: string): void;
}

/** Boots a pi. If the signal aborts, the process is ended and the promise rejects after it has gone. */
export async function bootPi(options: LauncherOptions, key: SpareKey, signal: AbortSignal): Promise<Booted> {
  const { locator } = options;
  const command = await locator.locate();
  try {
    return await bootWithSettings(options, command, key, signal);
  } catch (error) {
    if (command.origin !== "path" || signal.aborted) throw error;
    const booted = await bootWithSettings(options, locator.packaged, key, signal);
    locator.preferPackaged();
    return booted;
  }
}

/** A pi that finds its settings locked runs without them, and says so only on stderr. */
async function bootWithSettings(...attempt: Parameters<typeof bootOnce>): Promise<Booted> {
  const deadline = Date.now() + SETTINGS_LOCK_MS;
  for (;;) {
    const booted = await bootOnce(...attempt);
    if (!SETTINGS_LOCKED.test(booted.child.stderr)) return booted;
    await booted.child.close();
    if (Date.now() > deadline) {
      const message = "Another process keeps pi's settings.json locked. Try again when it has finished.";
      throw new SubagentError("unavailable", message, { kind: "show-log" });
    }
    await delay(500, undefined, { signal: attempt[3] });
  }
}

async function bootOnce(
  options: LauncherOptions,
  command: PiCommand,
  key: SpareKey,
  signal: AbortSignal,
): Promise<Booted> {
  const { execa } = await import("execa");
  signal.throwIfAborted();
  const args = [
    ["--extension", options.bridge, "--session-dir", options.sessions, "--no-themes"],
    key.approve ? ["--approve"] : [],
    key.extensions ? [] : ["--no-extensions"],
    key.session ? ["--session", key.session] : [],
  ].flat();
  const piPath = options.piPath();
  const unchanged = watchInputs(options.agentDir, key.cwd);
  const child = new PiChild(execa, { command, args, cwd: key.cwd, env: options.env, log: options.log });
  const close = (): void => void child.close();
  signal.addEventListener("abort", close);
  try {
    const ready = await child.ready;
    signal.throwIfAborted();
    return { child, ...ready, isFresh: () => child.alive && options.piPath() === piPath && unchanged() };
  } catch (error) {
    await child.close();
    throw error;
  } finally {
    signal.removeEventListener("abort", close);
  }
}
