import { git, type GitOptions, gitText } from "./git.ts";

/** The bytes of blobs exactly as stored, in the order asked for. Undefined for one that the repository lacks. */
export async function readBlobs(
  cwd: string,
  ids: readonly string[],
  { env }: Pick<GitOptions, "env"> = {},
): Promise<(Buffer | undefined)[]> {
  if (ids.length === 0) return [];
  const { stdout } = await git(cwd, ["cat-file", "--batch"], { env, input: `${ids.join("\n")}\n` });
  let at = 0;
  return ids.map(() => {
    const start = stdout.indexOf("\n", at) + 1;
    const size = / (\d+)\n$/.exec(stdout.toString("latin1", at, start))?.[1];
    at = size === undefined ? start : start + Number(size) + 1;
    return size === undefined ? undefined : stdout.subarray(start, at - 1);
  });
}

/** What uncommitted changes are compared with. Before the first commit, everything is new. */
export async function headOrEmptyTree(cwd: string): Promise<string> {
  const head = await gitText(cwd, ["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] });
  return head || gitText(cwd, ["hash-object", "-t", "tree", "--stdin"], { input: "" });
}
