// node esbuild.mjs [extension] [bridge] [login] [panel] [ledger] [pi]    With no names, builds them all.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as esbuild from "esbuild";
import { copyPi } from "./scripts/build/copy-pi.ts";
import { notices } from "./scripts/build/notices.ts";
import { DIST, ROOT } from "./scripts/paths.ts";

// Names stay, so that stack traces in the log and profiles can be read.
const compact = { minifySyntax: true, minifyWhitespace: true, lineLimit: 200, legalComments: "none" };
const commonJs = { platform: "node", format: "cjs", target: "node22" };
const node = { ...commonJs, mainFields: ["module", "main"], outExtension: { ".js": ".cjs" } };
const webview = { format: "iife", target: "chrome132", loader: { ".ttf": "file" }, assetNames: "webview/[name]" };

const BUNDLES = {
  extension: bundleExtension,
  bridge: () => bundle({ ...node, entryPoints: { bridge: "src/bridge/index.ts" } }),
  login: () => bundle({ ...node, entryPoints: { login: "src/bridge/login.ts" } }),
  panel: () => bundle({ ...webview, entryPoints: { "webview/panel": "src/webview/panel.tsx" } }),
  ledger: () => bundle({ ...webview, entryPoints: { "webview/ledger": "src/webview/ledger/index.tsx" } }),
};

const TARGETS = [...Object.keys(BUNDLES), "pi"];

export async function build(targets = TARGETS) {
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown) throw new Error(`There is no target "${unknown}". Choose from: ${TARGETS.join(", ")}.`);
  if (targets.includes("pi")) copyPi();
  const results = await Promise.all(targets.flatMap((target) => BUNDLES[target]?.() ?? []));
  if (targets !== TARGETS) return;
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  writeFileSync(join(DIST, "NOTICES.txt"), notices(new Set(packages.map((dir) => join(ROOT, dir)))));
}

function bundle(options) {
  return esbuild.build({ absWorkingDir: ROOT, outdir: DIST, bundle: true, metafile: true, ...compact, ...options });
}

/**
 * What only `import()` reaches goes to files of its own, so that activation does not even parse it.
 * esbuild splits only ES modules, so each file is turned into CommonJS afterwards.
 */
async function bundleExtension() {
  const names = "chunks/[name]-[hash]";
  const splitting = { format: "esm", splitting: true, entryNames: names, chunkNames: names, write: false };
  // zod probes `navigator`, and the extension host logs an error when that global is touched.
  const host = { external: ["vscode"], define: { navigator: "undefined" } };
  const result = await bundle({ ...node, ...splitting, ...host, entryPoints: ["src/extension.ts"] });
  rmSync(join(DIST, "chunks"), { recursive: true, force: true });
  mkdirSync(join(DIST, "chunks"), { recursive: true });
  for (const { path, text } of result.outputFiles) {
    // For each `import * as`, esbuild would copy the whole of the editor's API.
    const direct = text.replaceAll(/import\s*\*\s*as\s+([\w$]+)\s+from\s*"vscode"/g, 'var $1=require("vscode")');
    const { code } = await esbuild.transform(direct, {
      ...compact,
      ...commonJs,
      supported: { "dynamic-import": false },
    });
    writeFileSync(path, code);
  }
  const [main] = Object.entries(result.metafile.outputs).find(
    ([, { entryPoint }]) => entryPoint === "src/extension.ts",
  );
  const define = { MAIN_CHUNK: JSON.stringify(`./${basename(main)}`) };
  await bundle({ ...node, define, entryPoints: { extension: "src/loader.ts" } });
  return result;
}

if (import.meta.main) await build(process.argv.length > 2 ? process.argv.slice(2) : undefined);
