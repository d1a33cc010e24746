import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gitFields } from "../git/git.ts";
import { setRecent } from "../system/recent.ts";
import { FileIndex } from "./file-index.ts";

/** Below this many files, listing again is quick, and surer than a watcher. */
const SMALL = 2000;
const IGNORES_TRUSTED_MS = 60_000;
/** After this long on a vast or slow folder, names are resolved among the files seen so far. */
const PATIENCE_MS = 10_000;
const ROOTS_KEPT = 16;

interface Listing {
  index: Promise<FileIndex>;
  isSmall?: boolean;
  ignored: Promise<Set<string>>;
  ignoredAt: number;
}

/** Keeps an index for each folder that names have been resolved in. */
export class Listings {
  readonly #listings = new Map<string, Listing>();
  readonly #mayRunGit: () => boolean;

  constructor(mayRunGit: () => boolean) {
    this.#mayRunGit = mayRunGit;
  }

  /** Does ahead of need what `indexOf` would otherwise ask git for. */
  prepare(root: string): void {
    if (Date.now() - (this.#listings.get(root)?.ignoredAt ?? 0) >= IGNORES_TRUSTED_MS) void this.indexOf(root);
  }

  indexOf(root: string): Promise<FileIndex> {
    const known = this.#listings.get(root);
    if (known && !known.isSmall) return known.index;
    const { ignored, ignoredAt } =
      known && Date.now() - known.ignoredAt < IGNORES_TRUSTED_MS
        ? known
        : { ignored: this.#ignoredFolders(root), ignoredAt: Date.now() };
    const listing: Listing = {
      ignored,
      ignoredAt,
      index: ignored.then(async (folders) => {
        const index = new FileIndex(root, folders);
        const walked = index.walk().then(() => (listing.isSmall = index.size < SMALL));
        const patience = new AbortController();
        await Promise.race([walked, setTimeout(PATIENCE_MS, undefined, { signal: patience.signal })]);
        patience.abort();
        return index;
      }),
    };
    setRecent(this.#listings, root, listing, ROOTS_KEPT);
    return listing.index;
  }

  /** Tells the large indexes of a path that a watcher saw appear. */
  async notice(path: string): Promise<void> {
    for (const { index, isSmall } of this.#listings.values()) if (!isSmall) await (await index).notice(path);
  }

  async #ignoredFolders(root: string): Promise<Set<string>> {
    if (!this.#mayRunGit() || !isInRepository(root)) return new Set();
    const query = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    const paths = await gitFields(root, query).catch(() => []);
    return new Set(paths.filter((path) => path.endsWith("/")).map((path) => resolve(root, path)));
  }
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
