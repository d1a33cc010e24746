import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DIST, ROOT } from "../paths.ts";
import { findPackage, notices, withDependencies } from "./notices.ts";

const OWN_FILES = [
  "package.json",
  "dist/bundle",
  "dist/modes/interactive/theme",
  "dist/modes/interactive/assets",
  "dist/core/export-html",
];

/** What pi's bundle loads from other packages at run time. */
const DEPENDENCY_FILES = {
  // TypeScript extensions
  jiti: ["package.json", "dist", "lib"],
  // image reads
  "@silvia-odwyer/photon-node": ["package.json", "photon_rs.js", "photon_rs_bg.wasm"],
  // codemode
  "quickjs-wasi": ["package.json", "quickjs.wasm"],
};

/** Copies the part of pi that runs to `dist/pi`, unless that copy is current. */
export function copyPi(): void {
  const source = findPackage("@earendil-works/pi-coding-agent", ROOT);
  const target = join(DIST, "pi");
  const stampFile = join(target, ".stamp");
  const stamp = JSON.stringify([readFileSync(join(source, "package.json"), "utf8"), OWN_FILES, DEPENDENCY_FILES]);
  if (existsSync(stampFile) && readFileSync(stampFile, "utf8") === stamp) return;

  rmSync(target, { recursive: true, force: true });
  copy(source, target, OWN_FILES);
  for (const [name, files] of Object.entries(DEPENDENCY_FILES)) {
    copy(findPackage(name, source), join(target, "node_modules", name), files);
  }
  writeFileSync(join(target, "NOTICES.txt"), notices(withDependencies(source)));
  writeFileSync(stampFile, stamp);
}

function copy(from: string, to: string, files: string[]): void {
  const filter = (path: string) => !/\.(map|d\.[cm]?ts)$/.test(path);
  for (const file of files) cpSync(join(from, file), join(to, file), { recursive: true, filter });
}
