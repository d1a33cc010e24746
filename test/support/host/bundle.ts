import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build, type Plugin } from "esbuild";
import { ROOT } from "../../../scripts/paths.ts";

/** A CommonJS bundle has no `import.meta`, so each source file gets the values that it would have had. */
const importMeta: Plugin = {
  name: "import-meta",
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8")
        .replaceAll("import.meta.dirname", JSON.stringify(dirname(path)))
        .replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path).href)),
    }));
  },
};

/** Resolves to a module that exports `run()`. It lies inside the checkout, so the editor gives it the extension's own API. */
export async function bundleSuite(file: string): Promise<string> {
  const outfile = join(ROOT, "node_modules", ".host-suites", `${basename(file, ".ts")}.cjs`);
  await build({
    stdin: {
      contents: `import ${JSON.stringify(file)}; export { run } from "./test/support/host.ts";`,
      resolveDir: ROOT,
    },
    outfile,
    bundle: true,
    platform: "node",
    target: "node22",
    mainFields: ["module", "main"],
    external: ["vscode"],
    plugins: [importMeta],
    sourcemap: "inline",
  });
  return outfile;
}
