import { join } from "node:path";
import { createVSIX } from "@vscode/vsce";
import { build } from "../esbuild.mjs";
import manifest from "../package.json" with { type: "json" };
import { ROOT } from "./paths.ts";

/** Builds the extension and resolves to its `.vsix`. */
export async function packageExtension(folder = ROOT): Promise<string> {
  const packagePath = join(folder, `${manifest.name}-${manifest.version}.vsix`);
  await build();
  await createVSIX({
    cwd: ROOT,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
  return packagePath;
}

if (import.meta.main) await packageExtension();
