import { realpathSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { SubagentError } from "../protocol/errors.ts";
import { contains, expandHome } from "../system/paths.ts";

/** Resolves a task's `cwd`. With `within`, it must lie in one of those folders, also once links are followed. */
export function resolveCwd(given: string | undefined, base: string | undefined, within?: readonly string[]): string {
  const path = expandHome(given ?? ".");
  if (base === undefined && !isAbsolute(path)) {
    throw new SubagentError("invalid", "Open a folder first: an agent needs one to work in.", { kind: "open-folder" });
  }
  const cwd = resolve(base ?? "", path);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new SubagentError("invalid", `${cwd} is not a folder.`);
  if (given !== undefined && within && !within.some((folder) => contains(realpathSync(folder), realpathSync(cwd)))) {
    throw new SubagentError("refused", `cwd must be inside the workspace, and ${given} is not.`);
  }
  return cwd;
}
