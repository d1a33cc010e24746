import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import path from "node:path";
import { git, gitFields, gitText } from "../git/git.ts";
import { ifMissing } from "../system/files.ts";
import { contains, moved } from "../system/paths.ts";
import { mapFiles } from "./batches.ts";
import { statFile } from "./blobs.ts";

/** The names that `git ls-files` gives with these flags, and all files of the repositories among them. */
export async function listFiles(
  root: string,
  flags: readonly string[],
  env?: Record<string, string>,
): Promise<string[]> {
  const names = new Set(await gitFields(root, ["ls-files", "-z", "--exclude-standard", ...flags], { env }));
  const found = await mapFiles(names, async (name) => {
    const stats = await fs.lstat(path.join(root, name)).catch(ifMissing);
    if (!stats?.isDirectory()) return [name];
    if (!existsSync(path.join(root, name, ".git"))) return [];
    const inner = await listFiles(path.join(root, name), ["--cached", "--others"]);
    return inner.map((file) => path.posix.join(name, file));
  });
  return found.flat();
}

/** Copies raw bytes, so that no filter runs and no line ending changes. Returns the names that were there to copy. */
export async function copyFiles(
  origin: string,
  root: string,
  names: readonly string[],
  signal: AbortSignal,
): Promise<string[]> {
  const found = await mapFiles(names, async (name) => {
    signal.throwIfAborted();
    const stats = await statFile(path.join(origin, name));
    return stats ? [{ name, link: stats.isSymbolicLink() }] : [];
  });
  // The index may name files in a folder whose place a file or a link has taken.
  const present = found.flat();
  await mapFiles(new Set(present.map(({ name }) => path.dirname(name))), (folder) =>
    fs.mkdir(path.join(root, folder), { recursive: true }),
  );
  return mapFiles(present, async ({ name, link }) => {
    signal.throwIfAborted();
    const [from, to] = [path.join(origin, name), path.join(root, name)];
    if (link) {
      // A link into the workspace by its full path would let writes out of the checkout.
      const target = await fs.readlink(from);
      await fs.symlink(path.isAbsolute(target) && contains(origin, target) ? moved(target, origin, root) : target, to);
    } else await fs.copyFile(from, to, constants.COPYFILE_FICLONE);
    return name;
  });
}

/**
 * Makes `root` a repository with the history, branches and index of `origin`, whose objects it borrows. Unlike a linked
 * worktree it shares no stash, branches or hooks, and the user's repository holds no trace of it. Returns the commits
 * that its refs begin at.
 */
export async function lendHistory(origin: string, root: string): Promise<string[]> {
  const wanted = ["objects", "index", "info/exclude", "info/attributes", "shallow"];
  const [paths, format, refs, head, branch, settings] = await Promise.all([
    gitText(origin, ["rev-parse", ...wanted.flatMap((name) => ["--git-path", name])]),
    gitText(origin, ["rev-parse", "--show-object-format"]),
    gitText(origin, ["for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"]),
    gitText(origin, ["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] }),
    gitText(origin, ["symbolic-ref", "--quiet", "HEAD"], { accept: [1] }),
    gitFields(origin, ["config", "-z", "--get-regexp", String.raw`^(user\.(name|email)|core\.(autocrlf|eol))$`], {
      accept: [1],
    }),
  ]);
  await git(root, ["init", "--quiet", "--template=", `--object-format=${format}`], {
    env: { GIT_DEFAULT_REF_FORMAT: "files" },
  });
  const own = (name: string): string => path.join(root, ".git", name);
  const [objects, index = "", ...extras] = paths.split("\n").map((name) => path.resolve(origin, name));
  await Promise.all([fs.mkdir(own("info"), { recursive: true }), fs.mkdir(own("objects/info"), { recursive: true })]);
  const shared = (await fs.readdir(path.dirname(index))).filter((name) => name.startsWith("sharedindex."));
  await Promise.all([
    fs.writeFile(own("objects/info/alternates"), `${objects}\n`),
    fs.writeFile(own("packed-refs"), refs && `${refs}\n`),
    fs.writeFile(own("HEAD"), branch ? `ref: ${branch}\n` : `${head}\n`),
    ...[index, ...extras].map((file, at) => fs.copyFile(file, own(wanted[at + 1] ?? "")).catch(ifMissing)),
    ...shared.map((name) => fs.copyFile(path.join(path.dirname(index), name), own(name))),
  ]);
  for (const setting of settings) await git(root, ["config", ...setting.split("\n", 2)]);
  await git(root, ["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"], { accept: [1] });
  return [...new Set([head, ...refs.split("\n").map((line) => line.split(" ")[0] ?? "")])].filter(Boolean);
}

/** Files in the checkout's own index that match an ignore rule, as after `git add -f` or `git mv`. */
export function trackedThoughIgnored(root: string): Promise<string[]> {
  const query = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  return gitFields(root, query, { env: { GIT_DIR: path.join(root, ".git") } }).catch(() => []);
}

/** Whether a stash or another branch holds new commits, of which the checkout's files show nothing. */
export async function hasSideWork(root: string, starts: readonly string[]): Promise<boolean> {
  const input = starts.map((commit) => `^${commit}\n`).join("");
  const query = ["rev-list", "--max-count=1", "--ignore-missing", "--stdin", "--all", "--not", "HEAD"];
  return (await gitText(root, query, { input, env: { GIT_DIR: path.join(root, ".git") } }).catch(() => "")) !== "";
}
