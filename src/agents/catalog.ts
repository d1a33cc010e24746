import { realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { statIfThere } from "../system/files.ts";
import { paced } from "../system/pace.ts";
import { contains } from "../system/paths.ts";
import { setRecent } from "../system/recent.ts";
import type { Catalog, Listing } from "./definition.ts";
import { mayDefine } from "./file-names.ts";
import type { Memory, Root } from "./scan.ts";

/** Every worktree has folders of its own, so only those last used are remembered. */
const MAX_REMEMBERED_ROOTS = 64;

/** Lowest first. pi's packages once kept workflows beside agents, so those count too. */
const PROJECT_FOLDERS = [
  { path: join(".claude", "agents"), holdsAgents: true, claude: true },
  { path: join(".pi", "agents"), holdsAgents: true },
  { path: join(".pi", "chains"), holdsAgents: false },
];

export function createCatalog(places: { builtinDir: string; home: string; agentDir: string }): Catalog {
  const builtin: Root = { source: "builtin", path: resolve(places.builtinDir), holdsAgents: true };
  const user: Root[] = [
    { source: "user", path: resolve(places.home, ".claude", "agents"), holdsAgents: true, claude: true },
    { source: "user", path: resolve(places.agentDir, "agents"), holdsAgents: true },
    { source: "user", path: resolve(places.agentDir, "chains"), holdsAgents: false },
  ];
  const memories = new Map<string, Memory>();

  /** The nearest such folder at or above `folder`, else the one that would be in it. The user's own are passed over. */
  function nearestFolder(folder: string, name: string): string {
    for (let above = resolve(folder); ; above = dirname(above)) {
      const path = join(above, name);
      if (isFolder(path) && !user.some((root) => isSameFolder(root.path, path))) return path;
      if (dirname(above) === above) return resolve(folder, name);
    }
  }

  function rootsOf(folder: string | undefined): Root[] {
    if (folder === undefined) return [builtin, ...user];
    const project = PROJECT_FOLDERS.map((kind): Root => ({
      ...kind,
      source: "project",
      path: nearestFolder(folder, kind.path),
    }));
    return [builtin, ...user, ...project.filter(({ path }) => !user.some((root) => isSameFolder(root.path, path)))];
  }

  return {
    async list(folder) {
      const { scan } = await import("./scan.ts");
      const listing: Listing = { agents: [], workflows: [] };
      for (const root of rootsOf(folder)) {
        if (!isFolder(root.path)) continue;
        const memory: Memory = memories.get(root.path) ?? new Map();
        setRecent(memories, root.path, memory, MAX_REMEMBERED_ROOTS);
        for (const definition of await paced(scan(root, memory))) {
          if (definition.kind === "agent") listing.agents.push(definition);
          else listing.workflows.push(definition);
        }
      }
      return listing;
    },
    watchRoots(folder) {
      const own = folder === undefined ? [] : PROJECT_FOLDERS.map(({ path }) => resolve(folder, path));
      return [
        ...new Set([
          ...rootsOf(folder)
            .slice(1)
            .map(({ path }) => path),
          ...own,
        ]),
      ];
    },
    folderFor(kind, project) {
      const name = kind === "agent" ? "agents" : "chains";
      return project === undefined ? resolve(places.agentDir, name) : nearestFolder(project, join(".pi", name));
    },
    originOf(file, folder) {
      const root = rootsOf(folder).find(({ path }) => contains(path, file));
      if (!root || !mayDefine(basename(file), root.holdsAgents)) return undefined;
      // Spelt as a listing would: the editor writes a drive's letter in another case than the system does.
      return { source: root.source, claude: root.claude, file: join(root.path, relative(root.path, file)) };
    },
  };
}

function isFolder(path: string): boolean {
  return statIfThere(path)?.isDirectory() ?? false;
}

function isSameFolder(a: string, b: string): boolean {
  if (a === b) return true;
  const inode = statIfThere(a)?.ino;
  return inode !== undefined && inode === statIfThere(b)?.ino && realpathSync.native(a) === realpathSync.native(b);
}
