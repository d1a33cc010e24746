import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

export function expandHome(path: string): string {
  return path.replace(/^~(?=$|[/\\])/, homedir);
}

export function piAgentDir(env: NodeJS.ProcessEnv = process.env): string {
  const given = env.PI_CODING_AGENT_DIR;
  return given ? resolve(expandHome(given)) : join(homedir(), ".pi", "agent");
}

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The file that a tool's `path` argument names, by pi's rules. */
export function toolPath(path: string, cwd: string): string {
  if (path.startsWith("file://")) return fileURLToPath(path);
  const native = process.platform === "win32" ? path.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/") : path;
  return resolve(cwd, expandHome(native));
}
