import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Inventory } from "../protocol/bridge.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { unlessAborted } from "../system/abort.ts";
import { PiChild } from "./child.ts";
import { watchInputs } from "./inputs.ts";
import { type PiCommand, type PiLocator, piPathError } from "./locate.ts";

/** pi treats a lock on its settings or its trust decisions as stale after ten seconds. */
const LOCK_MS = 20_000;
const LOCK_RETRY_MS = 500;
/** pi goes on without settings that are locked, and exits if its trust decisions are. */
const LOCKED = "Lock file is already being held";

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
  const deadline = Date.now() + LOCK_MS;
  let booted: Booted | "locked";
  while ((booted = await bootAny(options, key, signal)) === "locked") {
    if (Date.now() > deadline) {
      const message = "Another process keeps pi's settings locked. Try again when it has finished.";
      throw new SubagentError("unavailable", message, { kind: "show-log" });
    }
    // At random, so that processes that collided do not collide again.
    await delay(Math.random() * LOCK_RETRY_MS, undefined, { signal });
  }

  // Without its settings, pi would run on another model and without the packages that guard it.
  const file = join(options.agentDir, "settings.json");
  const reason = booted.child.stderr.invalidSettings.get(file);
  if (reason === undefined) return booted;
  await booted.child.close();
  const line = Number(/\(line (\d+)/.exec(reason)?.[1] ?? 1);
  throw new SubagentError("unavailable", `pi cannot read ${file}: ${reason}`, { kind: "open-file", file, line });
}

async function bootAny(options: LauncherOptions, key: SpareKey, signal: AbortSignal): Promise<Booted | "locked"> {
  const { locator } = options;
  const command = await unlessAborted(locator.locate(), signal);
  try {
    return await bootOnce(options, command, key, signal);
  } catch (error) {
    if (command.origin === "packaged" || signal.aborted) throw error;
    if (command.origin === "setting") throw piPathError(options.piPath() ?? command.file, error);
    const booted = await bootOnce(options, locator.packaged, key, signal);
    if (booted !== "locked") locator.preferPackaged(messageOf(error));
    return booted;
  }
}

async function bootOnce(
  options: LauncherOptions,
  command: PiCommand,
  key: SpareKey,
  signal: AbortSignal,
): Promise<Booted | "locked"> {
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
    const isFresh = (): boolean => child.alive && options.piPath() === piPath && unchanged();
    if (![...child.stderr.invalidSettings.values()].includes(LOCKED)) return { child, ...ready, isFresh };
  } catch (error) {
    if (signal.aborted || !child.stderr.summary.includes(LOCKED)) {
      await child.close();
      throw error;
    }
  } finally {
    signal.removeEventListener("abort", close);
  }
  await child.close();
  return "locked";
}
