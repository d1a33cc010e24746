import { type Dirent, readdirSync, realpathSync, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { MAX_AGENT_FILE_BYTES } from "../protocol/limits.ts";
import { isUnchanged, type Stamp, stampOf } from "../system/file-stamp.ts";
import { statIfThere } from "../system/files.ts";
import type { Work } from "../system/pace.ts";
import { isWithin } from "../system/paths.ts";
import type { Definition, Origin } from "./definition.ts";
import { mayDefine } from "./file-names.ts";
import { brokenDefinition, parseDefinition, TOO_LARGE } from "./parse.ts";
import { readText } from "./text.ts";

export interface Root extends Omit<Origin, "file"> {
  path: string;
  /** Otherwise only workflows. */
  holdsAgents: boolean;
}

interface Entry {
  stamp?: Stamp;
  text?: string;
  definition: Definition | undefined;
}

/** What has been read under a root, by file. Scans that overlap share it, and so share their work. */
export type Memory = Map<string, Entry>;

/** A link to some large tree must not hold up every dispatch. */
const MAX_FOLDERS = 1000;

/** Synchronous calls in short slices: a round trip through the thread pool costs far more than a `stat`. */
export function* scan(root: Root, memory: Memory): Work<Definition[]> {
  const gone = new Set(memory.keys());
  const found: Definition[] = [];
  const firsts = { agent: new Map<string, string>(), workflow: new Map<string, string>() };
  for (const { file, failure } of walk(root)) {
    const origin = { source: root.source, claude: root.claude, file };
    const entry = failure ? { definition: brokenDefinition(failure, origin) } : read(origin, memory.get(file));
    memory.set(file, entry);
    gone.delete(file);
    const { definition } = entry;
    if (definition) {
      const first = firsts[definition.kind].get(definition.name);
      if (first === undefined) firsts[definition.kind].set(definition.name, file);
      found.push(first === undefined ? definition : asDuplicate(definition, first, root));
    }
    yield;
  }
  for (const file of gone) memory.delete(file);
  return found;
}

function asDuplicate(definition: Definition, first: string, root: Root): Definition {
  const message = `The name "${definition.name}" is already taken by ${relative(root.path, first)} in this folder.`;
  return {
    ...definition,
    runnable: false,
    duplicateOf: first,
    problems: [{ severity: "error", message, line: definition.nameLine ?? 1 }, ...definition.problems],
  };
}

function* walk(root: Root): Generator<{ file: string; failure?: string }> {
  const visited = new Set<string>();
  // It grows as it is walked, so a folder's own files come before those of its subfolders.
  const folders = [root.path];
  for (const folder of folders) {
    let entries: Dirent[];
    try {
      const real = realpathSync.native(folder);
      if (visited.has(real)) continue;
      // A link to a folder above would bring in everything around the root.
      const [realRoot] = visited;
      if (realRoot !== undefined && isWithin(real, realRoot)) continue;
      if (visited.add(real).size > MAX_FOLDERS) {
        yield {
          file: folder,
          failure: `Agents are read from ${MAX_FOLDERS} subfolders at most. This one is left out.`,
        };
        return;
      }
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      yield { file: folder, failure: `This folder cannot be read: ${messageOf(error)}` };
      continue;
    }
    for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = folder + sep + entry.name;
      if (entry.isDirectory() || (entry.isSymbolicLink() && statIfThere(path)?.isDirectory())) {
        if (!entry.name.startsWith(".") && entry.name !== "node_modules") folders.push(path);
      } else if (mayDefine(entry.name, root.holdsAgents)) yield { file: path };
    }
  }
}

function read(origin: Origin, earlier: Entry | undefined): Entry {
  const broken = (message: string): Entry => ({ definition: brokenDefinition(message, origin) });
  try {
    const stats = statSync(origin.file, { throwIfNoEntry: false });
    if (!stats) return broken("This link leads to a file that does not exist.");
    if (earlier?.stamp && isUnchanged(earlier.stamp, stats)) return earlier;
    if (!stats.isFile()) return broken("This is not a regular file.");
    if (stats.size > MAX_AGENT_FILE_BYTES) return broken(TOO_LARGE);
    const stamp = stampOf(stats);
    const text = readText(origin.file);
    return { stamp, text, definition: text === earlier?.text ? earlier.definition : parseDefinition(text, origin) };
  } catch (error) {
    return broken(`This file cannot be read: ${messageOf(error)}`);
  }
}
