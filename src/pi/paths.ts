import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expandHome } from "../system/paths.ts";

export function piAgentDir(env: NodeJS.ProcessEnv = process.env): string {
  const given = env.PI_CODING_AGENT_DIR;
  return given ? resolve(expandHome(given)) : join(homedir(), ".pi", "agent");
}

/** The file that a tool's `path` argument names, by pi's rules. */
export function toolPath(path: string, cwd: string): string {
  if (path.startsWith("file://")) return fileURLToPath(path);
  const native = process.platform === "win32" ? path.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/") : path;
  return resolve(cwd, expandHome(native));
}
