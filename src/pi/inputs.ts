import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { versionOf } from "../system/file-stamp.ts";
import { statIfThere } from "../system/files.ts";
import { expandHome } from "../system/paths.ts";

const CONTEXT_FILES = ["AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD"];
/** The project's versions of these load only if pi trusts the project. */
const RESOURCES = ["settings.json", "mcp.json", "SYSTEM.md", "APPEND_SYSTEM.md", "extensions", "skills", "prompts"];
const USER_FILES = ["models.json", "auth.json", "trust.json", ...CONTEXT_FILES];
/** Installing or updating a pi package changes one of these. */
const PACKAGE_STATE = [join("npm", "package-lock.json"), "git"];
const SKIPPED = ["node_modules", ".git"];
/** Of one folder's tree, nearest first. Each costs a `stat` on the way to a run's first request. */
const MAX_TREE_ENTRIES = 200;

const sourcesSchema = z.array(
  z.union([z.string(), z.object({ source: z.string() }).transform(({ source }) => source)]),
);
const listedSchema = z.object({
  extensions: sourcesSchema.catch([]),
  packages: sourcesSchema.catch([]),
  skills: sourcesSchema.catch([]),
});

/** Notes what a pi that boots now will read. Returns the test of whether all of that is still the same. */
export function watchInputs(agentDir: string, cwd: string): () => boolean {
  const folders = ancestors(cwd);
  const roots = [
    ...[agentDir, join(cwd, ".pi")].flatMap((folder) => [
      ...[...RESOURCES, ...PACKAGE_STATE].map((name) => join(folder, name)),
      ...listedPaths(folder),
    ]),
    ...USER_FILES.map((name) => join(agentDir, name)),
    ...folders.flatMap((folder) => CONTEXT_FILES.map((name) => join(folder, name))),
    ...[homedir(), ...folders].map((folder) => join(folder, ".agents", "skills")),
  ];
  const stamps = [...new Set(roots.flatMap(tree))].map((path) => [path, stamp(path)] as const);
  return () => stamps.every(([path, before]) => stamp(path) === before);
}

/** The project's own pi resources, which pi skips unless it trusts the folder. */
export function projectResources(cwd: string): string[] {
  const names = [...RESOURCES, "themes"].map((name) => `.pi/${name}`);
  return [...names, ".agents/skills"].filter((name) => stamp(join(cwd, name)) !== "");
}

function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))];
}

function listedPaths(folder: string): string[] {
  try {
    const listed = listedSchema.parse(JSON.parse(readFileSync(join(folder, "settings.json"), "utf8").trim()));
    return Object.values(listed).flatMap((sources) => sources.map((source) => resolve(folder, expandHome(source))));
  } catch {
    return [];
  }
}

function tree(root: string): string[] {
  const paths = [root];
  for (const path of paths) {
    if (paths.length >= MAX_TREE_ENTRIES) break;
    try {
      if (!statIfThere(path)?.isDirectory()) continue;
      const names = readdirSync(path).filter((name) => !SKIPPED.includes(name));
      // Of a skill, pi reads only this file at boot.
      paths.push(...(names.includes("SKILL.md") ? ["SKILL.md"] : names).map((name) => join(path, name)));
    } catch {
      // What we cannot read, pi cannot either.
    }
  }
  return paths;
}

function stamp(path: string): string {
  const stats = statIfThere(path);
  // pi's first boot writes "{}" to auth.json, which changes nothing.
  return stats && stats.size <= 2 && path.endsWith(".json") ? "" : versionOf(stats);
}
