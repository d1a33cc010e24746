import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import which from "which";
import { CACHE } from "./paths.ts";

export const hasMicromamba = () => which.sync("micromamba", { nothrow: true }) !== null;

/** Installs conda-forge packages into a folder of the cache, once, and resolves to that folder. */
export async function condaInstall(name: string, packages: string[]): Promise<string> {
  const prefix = join(CACHE, name);
  const complete = join(prefix, ".complete");
  if (existsSync(complete)) return prefix;
  console.log(`Installing ${packages.join(", ")} from conda-forge into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  await execa("micromamba", [
    "create",
    "--yes",
    "--prefix",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    ...packages,
  ]);
  writeFileSync(complete, "");
  return prefix;
}

/** pi's `grep` and `find` need ripgrep and fd, and an offline pi cannot fetch them. */
export async function installSearchTools(): Promise<void> {
  if (hasMicromamba()) await condaInstall("search-tools", ["ripgrep", "fd-find"]);
}
