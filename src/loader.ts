// The package's entry. Compiling is most of the time that activation takes, so V8's compiled code is kept beside each
// chunk. Node's own compile cache would apply to every extension in the host, and omits functions compiled on first call.
import { existsSync, readFileSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Script } from "node:vm";

/** The build names it. Every chunk's name holds the hash of its content, so a cache cannot outlive its source. */
declare const MAIN_CHUNK: string;

/** By then the code that matters has run, and so has been compiled. */
const SAVE_AFTER_MS = 1000;
const modules = new Map<string, { exports: unknown }>();

function load(id: string): unknown {
  if (!id.startsWith(".")) return require(id);
  const filename = join(__dirname, "chunks", basename(id));
  const loaded = modules.get(filename);
  if (loaded) return loaded.exports;

  const cache = `${filename}.${process.versions.v8}.cache`;
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const script = new Script(`(function(module,exports,require){${readFileSync(filename, "utf8")}\n})`, {
    filename,
    cachedData,
  });
  if (!cachedData || script.cachedDataRejected) setTimeout(() => save(script, cache), SAVE_AFTER_MS).unref();

  const chunk = { exports: {} };
  modules.set(filename, chunk);
  (script.runInThisContext() as (...scope: unknown[]) => void)(chunk, chunk.exports, load);
  return chunk.exports;
}

/** V8 does not check a cache for damage, so it appears whole or not at all. A read-only install goes without. */
function save(script: Script, cache: string): void {
  const draft = `${cache}.${process.pid}`;
  writeFile(draft, script.createCachedData(), { flush: true })
    .then(() => rename(draft, cache))
    .catch(() => undefined);
}

export = load(MAIN_CHUNK);
