import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { CACHE } from "./paths.ts";

/** Installs an npm package into a cache folder of its own, once, and resolves to the package's folder. */
export async function npmInstall(name: string, version: string): Promise<string> {
  const prefix = join(CACHE, "npm", `${name.replace("/", "+")}@${version}`);
  const complete = join(prefix, ".complete");
  if (!existsSync(complete)) {
    console.log(`Installing ${name}@${version} into ${prefix}`);
    mkdirSync(prefix, { recursive: true });
    writeFileSync(join(prefix, "package.json"), JSON.stringify({ private: true, dependencies: { [name]: version } }));
    // As pi does for its packages: it supplies their peers itself.
    await execa("npm", ["install", "--prefix", prefix, "--ignore-scripts", "--legacy-peer-deps", "--no-audit"]);
    writeFileSync(complete, "");
  }
  return join(prefix, "node_modules", name);
}
