import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import * as z from "zod";
import { MARKER_VARIABLE } from "../protocol/bridge.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { parseJson } from "../protocol/json.ts";
import { expandHome } from "../system/paths.ts";
import { killTree, sweepStrays } from "./strays.ts";

const PROBE_MS = 15_000;
const manifestSchema = z.object({ name: z.string().endsWith("/pi-coding-agent"), version: z.string() });

export interface PiCommand {
  origin: "setting" | "path" | "packaged";
  file: string;
  args: string[];
  env: Record<string, string>;
  version: string;
}

type Program = Pick<PiCommand, "file" | "args" | "env">;

export interface LocatorOptions {
  /** The folder of the copy in the package. */
  packaged: string;
  env: NodeJS.ProcessEnv;
  piPath(): string | undefined;
  log(line: string): void;
}

/** Decides which pi runs: the setting, else a good one on PATH, else the copy in the package. */
export class PiLocator {
  readonly #options: LocatorOptions;
  #found: { setting: string | undefined; command: Promise<PiCommand> } | undefined;

  constructor(options: LocatorOptions) {
    this.#options = options;
  }

  get packaged(): PiCommand {
    const folder = this.#options.packaged;
    const { version } = manifestSchema.parse(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
    return { origin: "packaged", ...onEditorNode(join(folder, "dist", "bundle", "cli.js")), version };
  }

  locate(): Promise<PiCommand> {
    const setting = this.#options.piPath();
    if (this.#found && this.#found.setting === setting) return this.#found.command;
    const command = setting ? this.#fromSetting(setting) : this.#fromPath();
    this.#found = { setting, command };
    // The user may mend the file without touching the setting.
    command.catch(() => (this.#found = undefined));
    return command;
  }

  /** For a pi on PATH that told its version and then could not boot. */
  preferPackaged(reason: string): void {
    this.#found = { setting: undefined, command: Promise.resolve(this.#fallBack(reason)) };
  }

  #fallBack(reason: string): PiCommand {
    this.#options.log(`Using the packaged pi. The one on PATH: ${reason}`);
    return this.packaged;
  }

  async #fromSetting(setting: string): Promise<PiCommand> {
    try {
      const path = expandHome(setting.trim().replace(/^"(.*)"$/, "$1"));
      const isScript = /\.[cm]?js$/.test(path) && statSync(path).isFile();
      return await this.#probe("setting", isScript ? onEditorNode(path) : await this.#onPath(path));
    } catch (error) {
      throw piPathError(setting, error);
    }
  }

  async #fromPath(): Promise<PiCommand> {
    try {
      return await this.#probe("path", await this.#onPath("pi"));
    } catch (error) {
      return this.#fallBack(messageOf(error));
    }
  }

  async #onPath(name: string): Promise<Program> {
    const { default: which } = await import("which");
    const { env } = this.#options;
    const file = await which(name, { path: env.PATH ?? env.Path, nothrow: true });
    if (!file) throw new Error("there is no such program.");
    return { file, args: [], env: {} };
  }

  async #probe(origin: PiCommand["origin"], program: Program): Promise<PiCommand> {
    const all = installedVersion(program) ?? (await askVersion(program, this.#options.env));
    const [, version, major] = /^(?:pi )?v?((\d+)\.\d+\.\d+\S*)\s*$/m.exec(all) ?? [];
    if (!version) throw new Error("it does not print a version, so it is not pi.");
    if (Number(major) < 1) throw new Error(`it is version ${version}, and 1.0 or newer is needed.`);
    return { origin, ...program, version };
  }
}

export function piPathError(setting: string, cause: unknown): SubagentError {
  const message = `The pi named by subagent.piPath (${setting}) does not work: ${messageOf(cause)}`;
  return new SubagentError("unavailable", message, { kind: "open-setting", setting: "subagent.piPath" });
}

/** Asking takes most of a boot's time, and pi's script, in `dist` or `dist/bundle`, has its manifest above it. */
function installedVersion({ file, args: [script = file] }: Program): string | undefined {
  const folder = dirname(realpathSync(script));
  const manifests = ["..", "../.."].map((up) => join(folder, up, "package.json")).filter((path) => existsSync(path));
  return manifests
    .map((path) => manifestSchema.safeParse(parseJson(readFileSync(path, "utf8"))).data?.version)
    .find(Boolean);
}

/** Resolves to all that the program printed. */
async function askVersion({ file, args, env: own }: Program, inherited: NodeJS.ProcessEnv): Promise<string> {
  const { execa } = await import("execa");
  const marker = randomUUID();
  const env = { ...inherited, ...own, [MARKER_VARIABLE]: marker };
  const probe = execa(file, [...args, "--version"], {
    env,
    extendEnv: false,
    cwd: homedir(),
    stdin: "ignore",
    all: true,
  });
  // execa's own timeout would end only a wrapper script, and then wait for the children that hold its pipes.
  const result = await Promise.race([probe, delay(PROBE_MS, undefined, { ref: false })]);
  if (result) return result.all;
  await killTree(probe);
  await sweepStrays(marker);
  throw new Error(`it did not tell its version within ${PROBE_MS / 1000} s.`);
}

function onEditorNode(script: string): Program {
  return {
    file: process.execPath,
    args: [script],
    env: process.versions.electron ? { ELECTRON_RUN_AS_NODE: "1" } : {},
  };
}

export function describePi({ origin, version, file, args }: PiCommand): string {
  const where = {
    setting: `from subagent.piPath (${args[0] ?? file})`,
    path: `from PATH (${file})`,
    packaged: "packaged with the extension",
  };
  return `pi ${version}, ${where[origin]}`;
}
