import { join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "..");
export const DIST = join(ROOT, "dist");

/** Holds editors, other versions of pi and the benchmark's peers. Several checkouts may share one. */
export const CACHE = resolve(process.env["SUBAGENT_CACHE"] ?? join(ROOT, ".cache"));

export const PACKAGED_PI = join(DIST, "pi/dist/bundle/cli.js");
export const SEARCH_TOOLS = join(CACHE, "search-tools", "bin");
