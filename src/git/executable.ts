import { access, constants, stat } from "node:fs/promises";
import path from "node:path";
import { SubagentError } from "../protocol/errors.ts";

let found: { searchPath: string; file: string } | undefined;

/** Only absolute PATH entries count: Windows, `which` and an entry like "." would find a repository's own `git`. */
export async function findGit(): Promise<string> {
  const searchPath = process.env.PATH ?? "";
  if (found?.searchPath === searchPath) return found.file;
  for (const entry of searchPath.split(path.delimiter)) {
    const file = path.join(entry.replaceAll('"', ""), process.platform === "win32" ? "git.exe" : "git");
    if (path.isAbsolute(file) && (await isProgram(file))) {
      found = { searchPath, file };
      return file;
    }
  }
  throw new SubagentError("unavailable", "git was not found on PATH. Install git, then restart the editor.");
}

async function isProgram(file: string): Promise<boolean> {
  try {
    await access(file, constants.X_OK);
    return (await stat(file)).isFile();
  } catch {
    return false;
  }
}
