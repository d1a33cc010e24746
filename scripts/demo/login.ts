import { homedir } from "node:os";
import { delimiter } from "node:path";
import { execa } from "execa";
import { PACKAGED_PI, SEARCH_TOOLS } from "../paths.ts";

/** The user's own environment: without what npm adds for a script, which would put this checkout's pi first on PATH. */
export function userEnvironment(): Record<string, string> {
  const own = Object.entries(process.env).flatMap(([name, value = ""]): [string, string][] => {
    if (name.startsWith("npm_")) return [];
    if (name.toUpperCase() !== "PATH") return [[name, value]];
    const folders = value.split(delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
    return [[name, [...folders, SEARCH_TOOLS].join(delimiter)]];
  });
  return Object.fromEntries(own);
}

/** Whether pi can reach any model with this environment. */
export async function hasLogin(env: Record<string, string>): Promise<boolean> {
  const options = { env, extendEnv: false, cwd: homedir(), stdin: "ignore", timeout: 60_000 } as const;
  const { stdout } = await execa(process.execPath, [PACKAGED_PI, "--list-models"], options);
  return /^provider\s+model\b/m.test(stdout);
}
