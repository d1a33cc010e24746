import type { BigIntStats } from "node:fs";
import { copyFile, mkdir, rm, stat, utimes } from "node:fs/promises";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { git, gitFields, gitText } from "../git/git.ts";
import { readBlobs } from "../git/objects.ts";
import { ifMissing } from "../system/files.ts";
import { setRecent } from "../system/recent.ts";
import { mapFiles } from "./batches.ts";
import { type Blobs, MAX_KEPT_BYTES, stampOf, unkept, type Version } from "./blobs.ts";
import { linesOf } from "./merge.ts";

/** Finding mixed line endings reads every file, which only a small repository can afford: about 3,000 files. */
const SMALL_INDEX_BYTES = 300_000;
/** More `skip-worktree` files than this are a sparse checkout, not a user's hidden edits. */
const MOST_SKIPPED = 1000;
const MOST_ARGUMENT_CHARS = 20_000;
const INDEX_ENTRY = /(1[02]\d+) (\w+) 0\t([^\0]*)\0[^]*?size: (\d+)/g;
const BATCH_BYTES = 16 * 1024 * 1024;

export interface Listing {
  /** Files that differ from the index, or are not in it. */
  changed: string[];
  /** Files, and folders with a closing "/". */
  ignored: string[];
  /** Repositories inside this one that are not submodules. */
  nested: string[];
}

/** What holds for as long as a repository's index stays the same. */
interface Survey {
  source: string;
  stamp: string;
  /** Files whose bytes git could not give back, or whose changes it would not report. */
  irregular: string[];
  submodules: string[];
}

/** By repository, the least recently made first. */
const surveys = new Map<string, Survey>();
const SURVEYS_KEPT = 32;

interface Indexed {
  name: string;
  mode: string;
  oid: string;
  /** Of the working file, when git last saw it. */
  size: number;
}

/**
 * Our own copy of a repository's index. It says cheaply which files differ from it and what the others held, and stays
 * as it is while a command stages, commits or switches branch. Names are git's: relative, with "/".
 */
export class FrozenIndex {
  readonly root: string;
  readonly file: string;
  /** Of the index that the copy was made from. */
  #stamp: string | undefined;
  #commonFolder: Promise<string> | undefined;
  readonly #flags = new Map<string, Promise<string>>();

  constructor(root: string, file: string) {
    this.root = root;
    this.file = file;
  }

  /** Catches up with the repository's index, and lists the working tree against it. */
  async renew(): Promise<Listing & Survey> {
    const last = surveys.get(this.root);
    const known = last && (await look(last.source)).stamp === last.stamp ? last : undefined;
    if (known && known.stamp === this.#stamp) return { ...known, ...(await this.list()) };
    const source = known?.source ?? (await this.#resolve("--git-path", "index"));
    const { stats, stamp } = await look(source);
    this.#stamp = undefined;
    await mkdir(path.dirname(this.file), { recursive: true, mode: 0o700 });
    if (stats) {
      await copyFile(source, this.file);
      // git distrusts entries that are as new as the index file, so the copy must not look newer.
      await utimes(this.file, stats.atime, Number(stats.mtimeMs / 1000n));
    } else await rm(this.file, { force: true });
    const small = (stats?.size ?? 0) < SMALL_INDEX_BYTES;
    const [listing, found] = await Promise.all([this.list(), known?.stamp === stamp ? known : this.#survey(small)]);
    const survey = { ...found, source, stamp };
    setRecent(surveys, this.root, survey, SURVEYS_KEPT);
    this.#stamp = stamp;
    return { ...survey, ...listing };
  }

  async list(): Promise<Listing> {
    const flags = ["--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all"];
    // Windows cannot replace the copy while it is surveyed; git then goes without saving what it refreshed.
    const env = { ...this.#env, GIT_OPTIONAL_LOCKS: "1" };
    const listing: Listing = { changed: [], ignored: [], nested: [] };
    for (const line of await gitFields(this.root, ["status", "--porcelain", "-z", ...flags], { env })) {
      const name = line.slice(3);
      if (line[1] === "!") listing.ignored.push(name);
      else if (name.endsWith("/")) listing.nested.push(name.slice(0, -1));
      else if (line[1] !== " ") listing.changed.push(name);
    }
    return listing;
  }

  /** The bytes that files had while they matched the index, for those that are in it. `now` lends its permissions. */
  async originals(now: ReadonlyMap<string, Version>, blobs: Blobs): Promise<Map<string, Version>> {
    const versions = new Map<string, Version>();
    const entries = await this.#entries([...now.keys()]);
    for (const { name, oid, size } of entries) if (size > MAX_KEPT_BYTES) versions.set(name, unkept(oid));
    for (const batch of bySize(entries.filter(({ name }) => !versions.has(name)))) {
      const stored = await readBlobs(
        this.root,
        batch.map(({ oid }) => oid),
      );
      await mapFiles(batch.entries(), async ([at, entry]) => {
        const bytes = stored[at];
        const version = bytes && (await this.#original(entry, bytes, now.get(entry.name) ?? null, blobs));
        versions.set(entry.name, version ?? unkept(entry.oid));
      });
    }
    return versions;
  }

  get #env(): Record<string, string> {
    // If a command removes an inner repository's `.git`, git finds the outer one, and would list that one's files.
    return { GIT_INDEX_FILE: this.file, GIT_WORK_TREE: this.root };
  }

  async #resolve(...query: string[]): Promise<string> {
    return path.resolve(this.root, await gitText(this.root, ["rev-parse", ...query]));
  }

  /** With one of these off, a mode in the index says nothing of the file on disk. */
  async #isOff(setting: "core.fileMode" | "core.symlinks"): Promise<boolean> {
    const value = this.#flags.get(setting) ?? gitText(this.root, ["config", "--type=bool", "--default=true", setting]);
    this.#flags.set(setting, value);
    return (await value) === "false";
  }

  async #survey(small: boolean): Promise<Pick<Survey, "irregular" | "submodules">> {
    const options = { env: { ...this.#env, GIT_LITERAL_PATHSPECS: "0" } };
    const notLfs = ["--", ".", ":(exclude,attr:filter=lfs)"];
    const converted = [...notLfs, ":(exclude,attr:!filter !ident !working-tree-encoding)"];
    const [all, filtered, endings] = await Promise.all([
      gitText(this.root, ["ls-files", "-z", "-v", "--stage"], options),
      gitFields(this.root, ["ls-files", "-z", ...converted], options),
      small ? gitFields(this.root, ["ls-files", "-z", "--eol", ...notLfs], options) : [],
    ]);
    const marked = [...`\0${all}`.matchAll(/\0(?:. 160000|[a-zS] \d+)[^\t]*\t[^\0]*/g)].map(([line]) => line);
    const names = (pattern: RegExp, lines = marked): string[] =>
      lines.filter((line) => pattern.test(line)).map((line) => line.slice(line.indexOf("\t") + 1));
    const skipped = names(/^.[sS] 1[02]/);
    const irregular = filtered.concat(
      names(/^.h 1[02]/),
      skipped.length > MOST_SKIPPED ? [] : skipped,
      names(/^i\/(?!mixed)\S* +w\/mixed/, endings),
    );
    return { irregular, submodules: names(/^.. 160000/) };
  }

  async #entries(names: readonly string[]): Promise<Indexed[]> {
    if (names.length === 0) return [];
    const few = names.join(" ").length < MOST_ARGUMENT_CHARS && names.length < 100;
    const query = ["ls-files", "-z", "--stage", "--debug", "--", ...(few ? names : [])];
    const { stdout } = await git(this.root, query, { env: this.#env });
    const wanted = new Set(names);
    const entries: Indexed[] = [];
    let read = 0;
    for (const [, mode = "", oid = "", name = "", size] of stdout.toString().matchAll(INDEX_ENTRY)) {
      if (wanted.has(name)) entries.push({ name, mode, oid, size: Number(size) });
      if (++read % 5000 === 0) await setImmediate();
    }
    return entries;
  }

  /** git stores text with LF and large files as pointers. The size in the index tells what was really on disk. */
  async #original({ mode, size }: Indexed, stored: Buffer, now: Version, blobs: Blobs): Promise<Version | undefined> {
    const executable = mode === "100755" && process.platform !== "win32";
    const alike =
      now &&
      !now.link &&
      now.mode !== 0 &&
      (Boolean(now.mode & 0o100) === executable || (await this.#isOff("core.fileMode")));
    const usual = process.platform === "win32" ? 0o666 : executable ? 0o755 : 0o644;
    const permissions = alike ? now.mode : usual;
    if (mode === "120000") return blobs.put(stored, permissions, !(await this.#isOff("core.symlinks")));
    if (size === stored.length) return blobs.put(stored, permissions);
    const text = stored.toString("latin1");
    const pointer = /^version https:\/\/git-lfs.*\noid sha256:((..)(..)[\da-f]{60})\n/.exec(text);
    if (pointer) {
      const [, id = "", first = "", second = ""] = pointer;
      const common = await (this.#commonFolder ??= this.#resolve("--git-common-dir"));
      const object = await blobs.capture(path.join(common, "lfs", "objects", first, second, id));
      return object ? { ...object, mode: permissions } : undefined;
    }
    const crlf = Buffer.from(text.replaceAll(/(?<!\r)\n/g, "\r\n"), "latin1");
    // git forgets the size of a file that changed just after it looked. Then the present endings are the best guide.
    if (size === 0) return blobs.put((await linesOf(blobs, now))?.crlf ? crlf : stored, permissions);
    if (size < stored.length || size > crlf.length) return undefined;
    // Mixed endings, in a repository too large to have looked for them, come back as the more common kind.
    return blobs.put(size - stored.length < crlf.length - size ? stored : crlf, permissions);
  }
}

async function look(file: string): Promise<{ stats: BigIntStats | undefined; stamp: string }> {
  const stats = await stat(file, { bigint: true }).catch(ifMissing);
  return { stats, stamp: stats ? stampOf(stats) : "none" };
}

/** Bounds how much of the files is in memory at once. */
function bySize(entries: readonly Indexed[]): Indexed[][] {
  let total = 0;
  return [...Map.groupBy(entries, ({ size }) => Math.floor((total += size) / BATCH_BYTES)).values()];
}
