import { readdir } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";

/** Folders whose files nobody means by a bare name. A full path into them still resolves. */
const UNLISTED = new Set([".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"]);
const MAX_FILES = 500_000;
const FOLDERS_AT_ONCE = 16;

/** Names are compared without case, and as Unicode composes them. */
export function fold(name: string): string {
  return name.normalize().toLowerCase();
}

/** The files under one folder, by the ends of their paths. */
export class FileIndex {
  readonly root: string;
  size = 0;
  readonly #ignored: ReadonlySet<string>;
  readonly #byName = new Map<string, string[]>();
  /** Files that end alike, split by the next folder up. Built when first asked for, so a common name costs once. */
  readonly #byFolder = new WeakMap<readonly string[], Map<string, string[]>>();

  constructor(root: string, ignored: ReadonlySet<string> = new Set()) {
    this.root = root;
    this.#ignored = ignored;
  }

  add(file: string, name = basename(file)): void {
    const key = fold(name);
    const files = this.#byName.get(key);
    if (files) {
      files.push(file);
      this.#byFolder.delete(files);
    } else this.#byName.set(key, [file]);
    this.size++;
  }

  /** Adds a file or folder that has appeared since the listing. */
  async notice(path: string): Promise<void> {
    if (!path.startsWith(this.root + sep)) return;
    for (let at = path; at !== this.root; at = dirname(at)) if (this.#skips(at, basename(at))) return;
    const add = (file: string): void => {
      if (!this.#byName.get(fold(basename(file)))?.includes(file)) this.add(file);
    };
    add(path);
    await this.walk(path, add);
  }

  /** Breadth first, so that the limit costs the deepest files. Links to folders are not followed. */
  async walk(top = this.root, add = (file: string, name: string): void => this.add(file, name)): Promise<this> {
    const folders = [top];
    for (let next = 0; next < folders.length && this.size < MAX_FILES;) {
      const batch = folders.slice(next, next + FOLDERS_AT_ONCE);
      next += batch.length;
      await Promise.all(
        batch.map(async (folder) => {
          const prefix = join(folder, sep);
          for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
            const path = prefix + entry.name;
            if (!entry.isDirectory()) add(path, entry.name);
            else if (!this.#skips(path, entry.name)) folders.push(path);
          }
        }),
      );
    }
    return this;
  }

  /** The files whose paths end in these folded segments. Some may have been deleted since. */
  endingIn(segments: readonly string[]): readonly string[] {
    let files = this.#byName.get(segments.at(-1) ?? "");
    for (let depth = 2; files && depth <= segments.length; depth++) {
      let split = this.#byFolder.get(files);
      if (!split) {
        split = Map.groupBy(files, (file) => fold(segmentFromEnd(file, depth)));
        this.#byFolder.set(files, split);
      }
      files = split.get(segments.at(-depth) ?? "");
    }
    return files ?? [];
  }

  *files(): Generator<string> {
    for (const files of this.#byName.values()) yield* files;
  }

  #skips(folder: string, name: string): boolean {
    return UNLISTED.has(name) || this.#ignored.has(folder);
  }
}

function segmentFromEnd(file: string, depth: number): string {
  let end = file.length;
  for (let left = depth; left > 1 && end > 0; left--) end = file.lastIndexOf(sep, end - 1);
  return end <= 0 ? "" : file.slice(file.lastIndexOf(sep, end - 1) + 1, end);
}
