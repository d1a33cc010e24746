import { existsSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { isWithin, withSlashes } from "../system/paths.ts";

/** Where a run worked. */
export interface Places {
  cwd: string;
  /** The folder that `cwd` stands in for, which differs from it in a worktree. */
  home: string;
  folders: readonly { name: string; path: string }[];
  /** Absolute paths of the files that the run read, changed or was given. */
  touched: readonly string[];
}

/** A worktree and the checkout that it copies: `cwd` and `home`, without the subfolder that they share. */
export function checkoutsOf({ cwd, home }: Pick<Places, "cwd" | "home">): [worktree: string, checkout: string] {
  const shared = cwd !== home && basename(cwd) === basename(home) && !existsSync(join(home, ".git"));
  return shared && dirname(home) !== home ? checkoutsOf({ cwd: dirname(cwd), home: dirname(home) }) : [cwd, home];
}

/** The path as the API and the panel give it: with "/", from its workspace folder, which is named if there are several. */
export function workspacePath(file: string, folders: Places["folders"]): string {
  let owner: Places["folders"][number] | undefined;
  for (const folder of folders) {
    if (isWithin(folder.path, file) && folder.path.length > (owner?.path.length ?? 0)) owner = folder;
  }
  const inside = owner ? file.slice(owner.path.length + Number(!owner.path.endsWith(sep))) : file;
  return `${owner && folders.length > 1 ? `${owner.name}/` : ""}${withSlashes(inside)}`;
}
