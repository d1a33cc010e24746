import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { PACKAGED_PI, SEARCH_TOOLS } from "../../scripts/paths.ts";
import { type Files, tempDir, writeFiles } from "./files.ts";
import type { TokenUsage } from "./scripted-model.ts";

/** The script of the pi under test, to be run with `process.execPath`. */
export const PI_CLI = process.env["SUBAGENT_TEST_PI"] ?? PACKAGED_PI;

const PROVIDER = "scripted";

/** Dollars for a million tokens. `main` is the default model; a third, `unpriced`, has no prices. */
export const PRICES = {
  main: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
  small: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 },
};

export function costOf(usage: TokenUsage, model: keyof typeof PRICES = "main"): number {
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  return kinds.reduce((sum, kind) => sum + (usage[kind] * PRICES[model][kind]) / 1e6, 0);
}

/** An entry for the `providers` of pi's `models.json`. */
export function scriptedProvider(baseUrl: string) {
  const shared = { contextWindow: 200_000, maxTokens: 16_000, input: ["text", "image"] };
  return {
    baseUrl,
    api: "openai-completions",
    apiKey: "not-a-secret",
    models: [
      { id: "main", name: "Scripted main", reasoning: true, cost: PRICES.main, ...shared },
      { id: "small", name: "Scripted small", cost: PRICES.small, ...shared },
      { id: "unpriced", name: "Scripted unpriced", ...shared },
    ],
  };
}

export interface PiHomeOptions {
  /** Laid over the default `settings.json`. */
  settings?: object;
  /** Written to the agent directory: `agents/a.md`, `extensions/b.ts`, or a `models.json` of your own. */
  files?: Files;
}

export interface PiHome {
  home: string;
  agentDir: string;
  /** A whole environment: none of the developer's keys or pi variables, and no pi on PATH. */
  env: Record<string, string>;
  /** Writes to the agent directory. */
  write(files: Files): void;
  /** Writes `models.json` and `settings.json` anew, for this model. */
  logIn(model: { url: string }, settings?: object): void;
}

const SYSTEM_VARIABLES =
  /^(LANG|LC_ALL|TZ|TE?MP(DIR)?|SHELL|DISPLAY|XAUTHORITY|SYSTEMROOT|COMSPEC|PATHEXT|WINDIR|PROGRAMFILES)$/i;

/** A throwaway home whose only provider is the scripted model. Without a model, nobody is logged in. */
export function createPiHome(model?: { url: string }, { settings = {}, files = {} }: PiHomeOptions = {}): PiHome {
  const home = openPiHome(tempDir());
  if (model) home.logIn(model, settings);
  else home.write({ "settings.json": settings });
  home.write(files);
  return home;
}

export function openPiHome(home: string): PiHome {
  const agentDir = join(home, ".pi", "agent");
  const system = Object.entries(process.env).filter(([name]) => SYSTEM_VARIABLES.test(name));
  const env = {
    ...Object.fromEntries(system),
    PATH: pathWithoutPi(),
    HOME: home,
    USERPROFILE: home,
    PI_CODING_AGENT_DIR: agentDir,
    PI_OFFLINE: "1",
  };
  const write = (files: Files) => writeFiles(agentDir, files);
  const logIn: PiHome["logIn"] = (model, settings) =>
    write({
      "settings.json": { defaultProvider: PROVIDER, defaultModel: "main", retry: { baseDelayMs: 10 }, ...settings },
      "models.json": { providers: { [PROVIDER]: scriptedProvider(model.url) } },
    });
  return { home, agentDir, env, write, logIn };
}

function pathWithoutPi(): string {
  const folders = [dirname(process.execPath), SEARCH_TOOLS, ...(process.env["PATH"] ?? "").split(delimiter)];
  return folders.filter((folder) => !["pi", "pi.cmd"].some((name) => existsSync(join(folder, name)))).join(delimiter);
}
