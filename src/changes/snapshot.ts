import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { realTarget } from "../system/files.ts";
import { relativeName } from "../system/paths.ts";
import { mapFiles } from "./batches.ts";
import { type Blobs, same, stampOf, statFile, unkept, type Version, versionSchema } from "./blobs.ts";
import { CLOCK_SLACK_MS } from "./disk.ts";
import { FrozenIndex } from "./frozen-index.ts";

/** Of uncommitted files, for one scan. What is past it is watched, but not copied. */
const MOST_COPIED_BYTES = 1024 * 1024 * 1024;
/** More than this is a home folder or the like under git, and copying it would stall every run. */
const MOST_UNCOMMITTED = 20_000;
/** File times can be this coarse, so a file this fresh may change again and keep its stamp. */
const FRESH_MS = 2000;

export interface Difference {
  file: string;
  before: Version;
  after: Version;
}

const seenSchema = z.object({ version: versionSchema, stamp: z.string().optional() });
type Seen = z.infer<typeof seenSchema>;

export const savedSnapshotSchema = z.object({
  root: z.string(),
  seen: z.array(z.tuple([z.string(), seenSchema])),
  ignored: z.array(z.string()),
  since: z.number().optional(),
});
type Saved = z.infer<typeof savedSnapshotSchema>;

/**
 * The last known state of a working tree: copies of the files that differ from the index, and the index for the rest.
 * Its cost follows the uncommitted change, apart from git's own look at each file.
 */
export class Snapshot {
  readonly root: string;
  /** The repositories inside this one, each of which needs a snapshot of its own. */
  inner: string[] = [];
  readonly #index: FrozenIndex;
  readonly #blobs: Blobs;
  readonly #storage: string;
  #seen: Map<string, Seen>;
  #ignored: Set<string>;
  /** The time of the last reset. */
  #since: number;

  constructor(
    root: string,
    { folder, blobs, storage }: { folder: string; blobs: Blobs; storage: string },
    saved?: Saved,
  ) {
    this.root = root;
    this.#index = new FrozenIndex(root, path.join(folder, `${hash("sha256", root).slice(0, 16)}.index`));
    this.#blobs = blobs;
    this.#storage = storage;
    this.#seen = new Map(saved?.seen);
    this.#ignored = new Set(saved?.ignored);
    this.#since = saved?.since ?? 0;
  }

  toJSON(): Saved {
    return { root: this.root, seen: [...this.#seen], ignored: [...this.#ignored], since: this.#since };
  }

  /** Takes the present state as known. */
  async reset(): Promise<void> {
    this.#since = Date.now();
    const { changed, ignored, nested, irregular, submodules } = await this.#index.renew();
    if (changed.length > MOST_UNCOMMITTED) {
      throw new Error(`${this.root} has more than ${MOST_UNCOMMITTED} uncommitted files.`);
    }
    const inner = await this.#withoutOurs([...nested, ...submodules]);
    this.#seen = await this.#look([...changed, ...irregular]);
    this.#ignored = new Set([...ignored, ...inner.map((name) => `${name}/`), ".git", ".git/"]);
    this.inner = inner.map((name) => path.join(this.root, name));
  }

  /** What differs from the known state, which then moves on. `unseen` names what cannot be recorded. */
  async advance(skip: (file: string) => boolean): Promise<{ differences: Difference[]; unseen: string[] }> {
    // git cannot be asked about a repository that was deleted whole, but its uncommitted work has copies.
    const gone = !existsSync(this.root);
    const { changed, ignored, nested } = gone ? { changed: [], ignored: [], nested: [] } : await this.#index.list();
    const names = [...changed, ...this.#seen.keys()].filter((name) => !skip(path.join(this.root, name)));
    const found = await this.#compare(names);
    const moved = await this.#movedFromIgnored(found, ignored);
    const differences = found.filter(({ file }) => !moved.has(file));
    const unseen = [...nested.map((name) => `${name}/`), ...changed.filter((name) => name.includes("\uFFFD"))];
    for (const file of moved) unseen.push(relativeName(this.root, file));
    if (gone) unseen.push(`the committed files of ${path.basename(this.root)}`);
    for (const name of ignored) this.#ignored.add(name);
    return { differences, unseen: unseen.filter((name) => !this.#isIgnored(name)) };
  }

  /** The same, for one file. */
  advanceFile(file: string): Promise<Difference[]> {
    return this.#compare([relativeName(this.root, file)]);
  }

  /** Takes one file's version as known, since its author is. */
  accept(file: string, version: Version): void {
    const name = relativeName(this.root, file);
    if (this.#seen.has(name) || !this.#isIgnored(name)) this.#seen.set(name, { version });
  }

  ignores(file: string): boolean {
    return this.#isIgnored(`${relativeName(this.root, file)}/`);
  }

  async #compare(names: readonly string[]): Promise<Difference[]> {
    const now = await this.#look(names);
    const first = new Map(
      [...now].filter(([name]) => !this.#seen.has(name)).map(([name, seen]) => [name, seen.version]),
    );
    const originals = await this.#index.originals(first, this.#blobs);
    const differences: Difference[] = [];
    for (const [name, seen] of now) {
      const known = this.#seen.get(name);
      // A file that has only stopped being ignored is not new, and an undo must not delete it.
      if (!known && !originals.has(name) && this.#isIgnored(name)) continue;
      const before = known ? known.version : (originals.get(name) ?? null);
      this.#seen.set(name, seen);
      if (!same(before, seen.version))
        differences.push({ file: path.join(this.root, name), before, after: seen.version });
    }
    return differences;
  }

  /**
   * Added files that are older than the command, where something ignored has gone. An undo could not put such a file
   * back, and would delete the only copy.
   */
  async #movedFromIgnored(differences: readonly Difference[], ignored: readonly string[]): Promise<Set<string>> {
    const restorable = new Set(differences.map(({ before }) => before?.id));
    const added = differences.filter(({ before, after }) => !before && !restorable.has(after?.id));
    if (added.length === 0) return new Set();
    const still = new Set([...ignored, ".git", ".git/"]);
    const isGone = (name: string): boolean => !still.has(name) && !existsSync(path.join(this.root, name));
    if (![...this.#ignored].some(isGone)) return new Set();
    const old = await mapFiles(added, async ({ file }) => {
      const stats = await statFile(file);
      // A file system without creation times gives 0.
      return stats && stats.birthtimeMs > 0 && stats.birthtimeMs < this.#since - CLOCK_SLACK_MS ? [file] : [];
    });
    return new Set(old.flat());
  }

  async #look(names: readonly string[]): Promise<Map<string, Seen>> {
    let room = MOST_COPIED_BYTES;
    const looked = await mapFiles(new Set(await this.#withoutOurs(names)), async (name): Promise<[string, Seen]> => {
      const file = path.join(this.root, name);
      const stats = await statFile(file);
      if (!stats) return [name, { version: null }];
      const stamp = stampOf(stats);
      const known = this.#seen.get(name);
      if (known?.stamp === stamp) return [name, known];
      const fresh = Date.now() - Number(stats.ctimeMs) < FRESH_MS;
      if (stats.size > room) return [name, { version: unkept(stamp), stamp }];
      room -= Number(stats.size);
      return [name, { version: await this.#blobs.capture(file, stats), ...(!fresh && { stamp }) }];
    });
    return new Map(looked);
  }

  /** The editor's storage can lie inside the repository. */
  async #withoutOurs(names: readonly string[]): Promise<string[]> {
    const ours = `${relativeName(this.root, await realTarget(this.#storage))}/`;
    return names.filter((name) => !name.startsWith(ours));
  }

  #isIgnored(name: string): boolean {
    for (let end = name.indexOf("/"); end !== -1; end = name.indexOf("/", end + 1)) {
      if (this.#ignored.has(name.slice(0, end + 1))) return true;
    }
    return this.#ignored.has(name);
  }
}
