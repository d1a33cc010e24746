import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";
import { unescape } from "node:querystring";
import { statIfThere } from "../system/files.ts";
import { expandHome, isWithin, moved } from "../system/paths.ts";
import { FileIndex, fold } from "./file-index.ts";
import { checkoutsOf, type Places } from "./places.ts";

const MAX_CHOICES = 50;
/** An index may lag the disk by a moment, so the disk is asked about this many of a report's files. */
const MAX_VERIFIED = 1000;
const NONE: readonly string[] = [];

/** Resolves the names in one report to files of the user's checkout, also for a run in a worktree. */
export class Resolver {
  readonly #home: string;
  readonly #folders: Places["folders"];
  readonly #indexes: readonly FileIndex[];
  readonly #worktree: string;
  readonly #checkout: string;
  readonly #touched: Set<string>;
  readonly #touchedIndex: FileIndex;
  /** `home`, then each folder above it up to its workspace folder. */
  readonly #bases: string[];
  readonly #top: string;
  readonly #realTop: string;
  readonly #answers = new Map<string, readonly string[]>();
  readonly #verified = new Map<string, boolean>();

  constructor(places: Places, indexes: readonly FileIndex[]) {
    const { home, folders } = places;
    [this.#home, this.#folders, this.#indexes] = [home, folders, indexes];
    [this.#worktree, this.#checkout] = checkoutsOf(places);
    this.#touched = new Set(places.touched.map((file) => moved(file, this.#worktree, this.#checkout)));
    this.#touchedIndex = new FileIndex(home);
    for (const file of this.#touched) this.#touchedIndex.add(file);
    this.#top = folders.reduce((top, { path }) => (isWithin(path, top) ? path : top), home);
    this.#realTop = existsSync(this.#top) ? realpathSync(this.#top) : this.#top;
    this.#bases = [home];
    for (let at = home; at.length > this.#top.length;) this.#bases.push((at = dirname(at)));
  }

  /** The existing files that a name may mean. A `guess` at a name is looked for only in the indexes. */
  resolve(name: string, guess = false): readonly string[] {
    let files = this.#answers.get(name);
    if (files) return files;
    files = NONE;
    for (const spelling of spellingsOf(name)) if (files.length === 0) files = this.#lookUp(spelling, guess);
    this.#answers.set(name, files);
    return files;
  }

  /** Whether any name could hold a space, and so begin before the word that ends it. */
  get hasSpaces(): boolean {
    return this.#touchedIndex.hasSpaces || this.#indexes.some((index) => index.hasSpaces);
  }

  #lookUp(name: string, guess: boolean): readonly string[] {
    const tail = /^[./…]|\/(?:\.{3}|…)\//.test(name)
      ? name.replace(/^.*\/(?:\.{3}|…)\/|^(?:\.{1,3}\/|…\/|\/)+/, "")
      : name;
    const native = sep === "/" ? tail : tail.replaceAll("/", sep);
    const ending = fold(native);
    const listed = this.#indexes.reduce(
      (all, index) => (all.length === 0 ? index.endingIn(ending) : [...all, ...index.endingIn(ending)]),
      NONE,
    );
    const known = this.#touchedIndex.endingIn(ending);
    const isBare = !name.includes("/");
    if ((guess || isBare) && listed.length + known.length === 0) return NONE;

    // Nearly every name is a listed file's whole path, or the name of only one.
    const [only = ""] = listed;
    const isPlain =
      isBare || (tail === name && only.length === this.#home.length + 1 + name.length && only.startsWith(this.#home));
    if (listed.length === 1 && known.length === 0 && isPlain && only.endsWith(native) && this.#isFile(only, true))
      return [only];

    const isRooted = isAbsolute(name) || name.startsWith("~/");
    for (const candidates of isRooted
      ? this.#rooted(name, native, listed)
      : this.#relative(name, native, listed, known)) {
      const files = this.#existing(candidates, listed);
      // A file system that ignores case finds a file under the model's spelling, and not under its own.
      if (files.length > 0)
        return files.map(
          (file) =>
            listed
              .slice(0, 8)
              .findLast((each) => each === file || (!listed.includes(file) && fold(each) === fold(file))) ?? file,
        );
    }
    return NONE;
  }

  *#rooted(name: string, native: string, listed: readonly string[]): Generator<readonly string[]> {
    const path = resolve(expandHome(name));
    yield [moved(path, this.#worktree, this.#checkout)];
    yield [moved(path, this.#realTop, this.#top)];
    yield listed.filter((file) => fold(file) === fold(path));
    for (const base of this.#bases) yield [join(base, native)];
  }

  /** The readings of a name, best first. */
  *#relative(
    name: string,
    native: string,
    listed: readonly string[],
    known: readonly string[],
  ): Generator<readonly string[]> {
    // Another letter case counts only where nothing is spelled as written, and not in a product's name.
    const spelled = (files: readonly string[]): readonly string[] => {
      const exact = files.filter((file) => file.endsWith(native));
      return exact.length > 0 || /^[A-Z][a-z]+\.js$/.test(name) ? exact : files;
    };
    const [first, ...rest] = name.split("/");
    if (rest.length === 0 && !this.#touched.has(join(this.#home, name))) yield spelled(known);
    for (const base of this.#bases) yield [resolve(base, name)];
    yield this.#folders
      .filter((each) => each.name === first || basename(each.path) === first)
      .map(({ path }) => join(path, ...rest));
    yield spelled(known);
    yield spelled(listed.filter((file) => isWithin(this.#home, file)));
    yield this.#folders.filter(({ path }) => path !== this.#top).map(({ path }) => resolve(path, name));
    yield spelled(listed.filter((file) => isWithin(this.#top, file)));
    yield spelled(listed);
    // A diff's prefixes.
    if (first === "a" || first === "b") for (const base of this.#bases) yield [join(base, ...rest)];
  }

  #existing(candidates: readonly string[], listed: readonly string[]): string[] {
    const found = new Set<string>();
    for (const file of candidates) {
      if (this.#isInReach(file) && this.#isFile(file, listed[0] === file)) found.add(file);
      if (found.size === MAX_CHOICES) break;
    }
    return [...found].sort();
  }

  /** A report cannot link to a file that has nothing to do with the workspace or the run. */
  #isInReach(file: string): boolean {
    return (
      isWithin(this.#checkout, file) ||
      this.#folders.some(({ path }) => isWithin(path, file)) ||
      this.#touched.has(file)
    );
  }

  #isFile(file: string, isListed: boolean): boolean {
    if (this.#verified.size >= MAX_VERIFIED && (isListed || this.#indexes.some((index) => index.covers(file))))
      return isListed || this.#isListed(file);
    let answer = this.#verified.get(file);
    if (answer === undefined) {
      answer =
        isFile(file) || (this.#worktree !== this.#checkout && isFile(moved(file, this.#checkout, this.#worktree)));
      this.#verified.set(file, answer);
    }
    return answer;
  }

  #isListed(file: string): boolean {
    return this.#touched.has(file) || this.#indexes.some((index) => index.has(file));
  }
}

function isFile(path: string): boolean {
  return statIfThere(path)?.isFile() ?? false;
}

/** The ways to read a name: as written, then without Markdown escapes, percent-encoding or a mention's `@`. */
function spellingsOf(name: string): string[] {
  if (!/[\\%@:]/.test(name)) return [name];
  const path = name.replace(/^(?:file:\/\/(?:localhost)?|vscode:\/\/file)/i, "");
  const spellings = [path, path.replace(/\\([_*[\]().-])/g, "$1"), unescape(path), path.replace(/^@\/?/, "")];
  return [
    ...new Set(
      spellings.map((each) =>
        each.replace(/[\\/]+/g, (run, at) => (at === 0 && run.length > 1 ? "//" : "/")).replace(/^\/(?=[a-z]:)/i, ""),
      ),
    ),
  ];
}
