import { join } from "node:path";
import { execa } from "execa";
import manifest from "../package.json" with { type: "json" };
import { ROOT } from "./paths.ts";

/** Resolves to the `.vsix` that it writes in `folder`. vsce builds the extension first, through `vscode:prepublish`. */
export async function packageExtension(folder = ROOT): Promise<string> {
  const vsix = join(folder, `${manifest.name}-${manifest.version}.vsix`);
  // The manifest names no repository, so the README's links stay relative, to pages that are in the package.
  const options = ["--no-dependencies", "--allow-missing-repository", "--no-rewrite-relative-links"];
  await execa("vsce", ["package", ...options, "--out", vsix], { cwd: ROOT, preferLocal: true });
  return vsix;
}

if (import.meta.main) console.log(`Wrote ${await packageExtension()}`);
