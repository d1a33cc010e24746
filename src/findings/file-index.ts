import { readdir } from "node:fs/promises";
import { basename, dirname, join, sep } from "node:path";
import { isWithin } from "../system/paths.ts";

/** Folders whose files nobody means by a bare name. A full path into them still resolves. */
const UNLISTED = new Set([".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv"]);
const MAX_FILES = 500_000;
const FOLDERS_AT_ONCE = 16;
/** So few files of one name are compared one by one. */
const FEW = 4;

/** Names are compared without case, and as Unicode composes them. */
export function fold(name: string): string {
  return (/[^ -~]/.test(name) ? name.normalize() : name).toLowerCase();
}

/** The files under one folder, by the ends of their paths. */
export class FileIndex {
  size = 0;
  hasSpaces: boolean;
  readonly #root: string;
  readonly #ignored: ReadonlySet<string>;
  readonly #byName = new Map<string, string[]>();
  /** Files that end alike, split by the next folder up. Built when first asked for, so a common name costs once. */
  readonly #byFolder = new WeakMap<readonly string[], Map<string, string[]>>();

  constructor(root: string, ignored: ReadonlySet<string> = new Set()) {
    this.#root = root;
    this.#ignored = ignored;
    this.hasSpaces = root.includes(" ");
  }

  add(file: string, name = basename(file)): void {
    const key = fold(name);
    const files = this.#byName.get(key);
    if (files) {
      files.push(file);
      this.#byFolder.delete(files);
    } else this.#byName.set(key, [file]);
    this.hasSpaces ||= name.includes(" ");
    this.size++;
  }

  has(file: string): boolean {
    return this.endingIn(fold(file)).includes(file);
  }

  /** Whether a file at this path would be listed. */
  covers(path: string): boolean {
    if (!isWithin(this.#root, path)) return false;
    for (let at = path; at.length > this.#root.length; at = dirname(at))
      if (this.#skips(at, basename(at))) return false;
    return true;
  }

  /** Adds a file or folder that has appeared since the listing. */
  async notice(path: string): Promise<void> {
    if (!this.covers(path)) return;
    const add = (file: string): void => {
      if (!this.#byName.get(fold(basename(file)))?.includes(file)) this.add(file);
    };
    add(path);
    await this.walk(path, add);
  }

  /** Breadth first, so that the limit costs the deepest files. Links to folders are not followed. */
  async walk(top = this.#root, add = (file: string, name: string): void => this.add(file, name)): Promise<this> {
    const folders = [top];
    for (let next = 0; next < folders.length && this.size < MAX_FILES;) {
      const batch = folders.slice(next, next + FOLDERS_AT_ONCE);
      next += batch.length;
      await Promise.all(
        batch.map(async (folder) => {
          const prefix = join(folder, sep);
          this.hasSpaces ||= folder.includes(" ");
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

  /** The files whose paths end in these whole, folded segments. Some may have been deleted since. */
  endingIn(ending: string): readonly string[] {
    let files = this.#byName.get(ending.slice(ending.lastIndexOf(sep) + 1));
    if (!files || !ending.includes(sep)) return files ?? [];
    for (let depth = 2; files && files.length > FEW; depth++) {
      const folder = segmentFromEnd(ending, depth);
      if (folder === "") return files;
      let split = this.#byFolder.get(files);
      if (!split) {
        split = Map.groupBy(files, (file) => fold(segmentFromEnd(file, depth)));
        this.#byFolder.set(files, split);
      }
      files = split.get(folder);
    }
    return (files ?? []).filter((file) => {
      const path = file.endsWith(ending) ? file : fold(file);
      return path.endsWith(ending) && (path[path.length - ending.length - 1] ?? sep) === sep;
    });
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
