import { statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { unescape } from "node:querystring";
import { FileIndex, fold } from "./file-index.ts";
import type { Resolve } from "./scan.ts";

/** Where a run worked. */
export interface Places {
  cwd: string;
  /** The folder that `cwd` stands in for, which differs from it in a worktree. */
  home: string;
  folders: readonly { name: string; path: string }[];
  /** Absolute paths of the files that the run read, changed or was given. */
  touched: readonly string[];
}

const MAX_CHOICES = 50;

export function isWithin(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** A worktree and the checkout that it copies: `cwd` and `home`, without the subfolder that they share. */
export function checkoutsOf({ cwd, home }: Pick<Places, "cwd" | "home">): [worktree: string, checkout: string] {
  const shared = cwd !== home && basename(cwd) === basename(home) && !exists(join(home, ".git"));
  return shared && dirname(home) !== home ? checkoutsOf({ cwd: dirname(cwd), home: dirname(home) }) : [cwd, home];
}

export function rebase(path: string, from: string, to: string): string {
  return from !== to && isWithin(from, path) ? to + path.slice(from.length) : path;
}

/** The path as the API and the panel give it: with "/", from its workspace folder, which is named if there are several. */
export function workspacePath(file: string, folders: Places["folders"]): string {
  let owner: Places["folders"][number] | undefined;
  for (const folder of folders)
    if (isWithin(folder.path, file) && folder.path.length > (owner?.path.length ?? 0)) owner = folder;
  const inside = owner ? file.slice(owner.path.length + Number(!owner.path.endsWith(sep))) : file;
  return `${owner && folders.length > 1 ? `${owner.name}/` : ""}${inside.replaceAll(sep, "/")}`;
}

function exists(path: string): boolean {
  return statOf(path) !== undefined;
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The ways to read a name: as written, then without Markdown escapes, percent-encoding or a mention's `@`. */
function spellingsOf(name: string): string[] {
  const path = name.replace(/^(?:file:\/\/(?:localhost)?|vscode:\/\/file)/i, "").replace(/^\/(?=[a-z]:)/i, "");
  if (!/[\\%@]/.test(path)) return [path];
  const spellings = [path, path.replace(/\\([_*[\]().-])/g, "$1"), unescape(path), path.replace(/^@\/?/, "")];
  return [...new Set(spellings.map((each) => each.replaceAll("\\", "/")))];
}

/** Resolves names to files in the user's checkout, also for a run in a worktree. Each name is looked up once. */
export function createResolver(places: Places, indexes: readonly FileIndex[]): Resolve {
  const { home, folders } = places;
  const [worktree, checkout] = checkoutsOf(places);
  const touched = new Set(places.touched.map((file) => rebase(file, worktree, checkout)));
  const touchedIndex = new FileIndex(home);
  for (const file of touched) touchedIndex.add(file);
  const ownFolder =
    folders.filter(({ path }) => isWithin(path, home)).toSorted((a, b) => a.path.length - b.path.length)[0]?.path ??
    home;
  const nearBases = [home];
  for (let at = home; at !== ownFolder;) nearBases.push((at = dirname(at)));
  const roots = [home, checkout, ...folders.map(({ path }) => path)];

  const checked = new Map<string, boolean>();
  const isFile = (file: string): boolean => {
    let answer = checked.get(file);
    if (answer === undefined) {
      answer = [file, rebase(file, checkout, worktree)].some((each) => statOf(each)?.isFile());
      checked.set(file, answer);
    }
    return answer;
  };
  const existing = (files: Iterable<string>): string[] => {
    const found = new Set<string>();
    for (const file of files) if (isFile(file) && found.add(file).size === MAX_CHOICES) break;
    return [...found];
  };
  const inReach = (file: string): boolean => touched.has(file) || roots.some((root) => isWithin(root, file));

  function lookUp(name: string, guess: boolean): string[] {
    const isRooted = isAbsolute(name) || name.startsWith("~/");
    const tail = name.replace(/^(?:\.{1,3}\/|…\/|\/)+|^.*\/(?:\.{3}|…)\//, "");
    const segments = fold(tail).split("/").filter(Boolean);
    const listed =
      indexes.length === 1
        ? (indexes[0]?.endingIn(segments) ?? [])
        : indexes.flatMap((index) => index.endingIn(segments));
    const known = touchedIndex.endingIn(segments);
    const isBare = !name.includes("/");
    if ((guess || isBare) && listed.length + known.length === 0 && !name.startsWith(".")) return [];

    const native = tail.replaceAll("/", sep);
    const at = (...paths: string[]): string[] => existing(paths.filter(inReach));
    const under = (base: string): string[] => at(resolve(base, name));
    /** Another letter case is accepted only where nothing is spelled as written, and not in a product's name. */
    const spelled = (files: readonly string[]): string[] => {
      const exact = existing(files.filter((file) => file.endsWith(native)));
      return exact.length > 0 || /^[A-Z][a-z]+\.js$/.test(name) ? exact : existing(files);
    };
    const [top = "", ...rest] = tail.split("/");
    const steps: (() => string[])[] = isRooted
      ? [
          () => at(rebase(resolve(name.replace(/^~/, homedir)), worktree, checkout)),
          // Another case of the drive or a folder, or the same file by way of a link.
          () => existing(listed).filter(inReach),
          () => at(join(home, native), join(ownFolder, native)).slice(0, 1),
        ]
      : [
          () => (isBare && !touched.has(join(home, name)) ? spelled(known) : []),
          ...nearBases.map((base) => () => under(base)),
          () =>
            at(
              ...folders
                .filter((folder) => folder.name === top || basename(folder.path) === top)
                .map(({ path }) => join(path, ...rest)),
            ),
          () => spelled(known),
          () => spelled(listed.filter((file) => isWithin(home, file))),
          () => at(...folders.map(({ path }) => resolve(path, name))),
          () => spelled(listed.filter((file) => isWithin(ownFolder, file))),
          () => spelled(listed),
          // A diff's `a/` and `b/`.
          () =>
            /^[ab]$/.test(top) && rest.length > 0 ? at(join(home, ...rest), join(ownFolder, ...rest)).slice(0, 1) : [],
        ];
    for (const step of steps) {
      const files = step();
      // A file system that ignores case finds the file under the model's spelling, not its own.
      if (files.length > 0)
        return files
          .map((file) =>
            listed.length > 8 || listed.includes(file)
              ? file
              : (listed.find((each) => fold(each) === fold(file)) ?? file),
          )
          .toSorted();
    }
    return [];
  }

  const answers = new Map<string, readonly string[]>();
  return (name, guess = false) => {
    let files = answers.get(name);
    if (files) return files;
    files = [];
    for (const spelling of spellingsOf(name)) if (files.length === 0) files = lookUp(spelling, guess);
    if (!guess || files.length > 0) answers.set(name, files);
    return files;
  };
}

export function relativeTo(folder: string, file: string): string {
  return (isWithin(folder, file) ? relative(folder, file) : file).replaceAll(sep, "/");
}
