import { join } from "node:path";
import { sessionsFolder } from "../system/storage.ts";
import { childEnvironment } from "./environment.ts";
import { piAgentDir } from "./paths.ts";
import { bootPi } from "./launcher.ts";
import { PiLocator } from "./locate.ts";
import { Spares, type SparesOptions } from "./spares.ts";

export interface PiOptions extends Omit<SparesOptions, "boot"> {
  /** The folder with the built bridge and the packaged pi. */
  dist: string;
  /** Transcripts go to `sessions` here. */
  storage: string;
  env: NodeJS.ProcessEnv;
  /** Folders to put last on the child's PATH. */
  extraPath: readonly string[];
  piPath(): string | undefined;
  log(line: string): void;
}

export interface Pi {
  locator: PiLocator;
  spares: Spares;
  env: NodeJS.ProcessEnv;
}

/** Starts nothing until a spare is asked for. */
export function createPi(options: PiOptions): Pi {
  const { dist, storage, piPath, log } = options;
  const env = childEnvironment(options.env, options.extraPath);
  const locator = new PiLocator({ packaged: join(dist, "pi"), env, piPath, log });
  const paths = { bridge: join(dist, "bridge.cjs"), sessions: sessionsFolder(storage), agentDir: piAgentDir(env) };
  const spares = new Spares({
    ...options,
    boot: (key, signal) => bootPi({ ...paths, locator, env, piPath, log }, key, signal),
  });
  return { locator, spares, env };
}
