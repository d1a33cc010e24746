// node esbuild.mjs [extension] [bridge] [login] [panel] [ledger] [pi]    With no names, builds them all.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as esbuild from "esbuild";
import { copyPi } from "./scripts/build/copy-pi.ts";
import { notices } from "./scripts/build/notices.ts";
import { DIST, ROOT } from "./scripts/paths.ts";

const node = { platform: "node", format: "cjs", target: "node22", mainFields: ["module", "main"] };
const webview = {
  platform: "browser",
  format: "iife",
  target: "chrome132",
  loader: { ".ttf": "file" },
  assetNames: "[name]",
};

// Without code splitting, esbuild wraps a module that only `import()` reaches in a function that runs on first use.
const BUNDLES = {
  extension: { ...node, entryPoints: ["src/extension.ts"], outfile: "dist/extension.cjs", external: ["vscode"] },
  bridge: { ...node, entryPoints: ["src/bridge/index.ts"], outfile: "dist/bridge.cjs" },
  login: { ...node, entryPoints: ["src/bridge/login.ts"], outfile: "dist/login.cjs" },
  panel: { ...webview, entryPoints: ["src/webview/panel.tsx"], outfile: "dist/webview/panel.js" },
  ledger: { ...webview, entryPoints: ["src/webview/ledger/index.tsx"], outfile: "dist/webview/ledger.js" },
};

const TARGETS = [...Object.keys(BUNDLES), "pi"];

export async function build(targets = TARGETS) {
  const unknown = targets.find((target) => !TARGETS.includes(target));
  if (unknown) throw new Error(`There is no target "${unknown}". Choose from: ${TARGETS.join(", ")}.`);
  if (targets.includes("pi")) copyPi();
  const results = await Promise.all(targets.filter((target) => target in BUNDLES).map(bundle));
  if (targets !== TARGETS) return;
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const packages = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  writeFileSync(join(DIST, "NOTICES.txt"), notices(new Set(packages.map((dir) => join(ROOT, dir)))));
}

function bundle(target) {
  return esbuild.build({
    absWorkingDir: ROOT,
    bundle: true,
    // Names stay, so that stack traces in the log and profiles can be read.
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: "none",
    metafile: true,
    logLevel: "warning",
    ...BUNDLES[target],
  });
}

if (import.meta.main) await build(process.argv.length > 2 ? process.argv.slice(2) : undefined);
