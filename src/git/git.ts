import { devNull } from "node:os";
import path from "node:path";
import { SubagentError } from "../protocol/errors.ts";
import { findGit } from "./executable.ts";

export interface GitOptions {
  signal?: AbortSignal;
  input?: string | Uint8Array;
  env?: Record<string, string>;
  /** Exit codes, besides 0, that are answers rather than failures. */
  accept?: readonly number[];
  /** git is stopped once it has written more than this. */
  maxBytes?: number;
}

export interface GitOutput {
  stdout: Buffer;
  exitCode: number;
  /** Whether `maxBytes` cut the output. */
  cut: boolean;
}

/** Overrides every setting by which a read would run a program, write, or change the shape of its output. */
const SETTINGS = [
  "core.fsmonitor=",
  `core.hooksPath=${devNull}`,
  "core.quotePath=false",
  "core.safecrlf=false",
  "core.splitIndex=false",
  "color.ui=false",
  // Unlike `status`, `diff` rewrites the index even without optional locks.
  "diff.autoRefreshIndex=false",
  "diff.mnemonicPrefix=false",
  "diff.noprefix=false",
  "diff.relative=false",
  "diff.submodule=short",
  "format.pretty=medium",
  "log.showSignature=false",
  "status.submoduleSummary=false",
  "submodule.recurse=false",
  "gc.auto=0",
  "maintenance.auto=false",
];

/** Looking inside a submodule would run git there, with filters that we have not seen. */
const SUBMODULES = "--ignore-submodules=dirty";
const DIFF_FLAGS = ["--no-ext-diff", "--no-textconv", "--no-color", SUBMODULES];
const FLAGS: Record<string, readonly string[]> = {
  diff: DIFF_FLAGS,
  "diff-files": DIFF_FLAGS,
  "diff-index": DIFF_FLAGS,
  "diff-tree": DIFF_FLAGS,
  log: DIFF_FLAGS,
  show: DIFF_FLAGS,
  status: [SUBMODULES],
  blame: ["--no-textconv"],
};

/** These convert no file, so they need not wait for the list of filters. */
const UNFILTERED = new Set(
  "config diff-tree for-each-ref init ls-tree merge-base rev-list rev-parse symbolic-ref".split(" "),
);
/** Nor do these, with no other options. */
const UNFILTERED_WITH: Record<string, readonly string[]> = {
  "cat-file": ["--batch"],
  "ls-files": ["-z", "-v", "--", "--stage", "--debug", "--eol", "--cached", "--others", "--exclude-standard"],
};

/** Set when the editor was started from a hook or a rebase, these would point git at another repository. */
const INHERITED =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX|CONFIG|DIFF_OPTS|\w+_PATHSPECS)$/i;

/**
 * Runs `git <args>` so that no hook, filter, pager, diff driver, signature check or fetch can run, and a read leaves the
 * index alone. `args[0]` is the subcommand. Paths are literal, never patterns. Since the index is not refreshed,
 * `diff --name-only` also lists files that were merely touched; `status` and patches do not.
 */
export async function git(cwd: string, args: readonly string[], options: GitOptions = {}): Promise<GitOutput> {
  const [command = "", ...rest] = args;
  const harmless = (arg: string): boolean => UNFILTERED_WITH[command]?.includes(arg) || !arg.startsWith("-");
  const unfiltered = UNFILTERED.has(command) || (command in UNFILTERED_WITH && rest.every(harmless));
  const settings = [...SETTINGS, ...(unfiltered ? [] : await driverOverrides(cwd, options))];
  const [{ execa }, program] = await Promise.all([import("execa"), findGit()]);
  options.signal?.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => !INHERITED.test(name));
  const overrides = settings.flatMap((setting) => ["-c", setting]);
  const child = execa(program, ["--no-pager", "-C", cwd, ...overrides, command, ...(FLAGS[command] ?? []), ...rest], {
    extendEnv: false,
    env: {
      ...Object.fromEntries(inherited),
      LC_ALL: "C",
      GIT_OPTIONAL_LOCKS: "0",
      GIT_LITERAL_PATHSPECS: "1",
      GIT_TERMINAL_PROMPT: "0",
      GIT_NO_LAZY_FETCH: "1",
      GIT_ALLOW_PROTOCOL: "none",
      ...options.env,
    },
    ...(options.input === undefined ? { stdin: "ignore" } : { input: options.input }),
    ...(options.signal && { cancelSignal: options.signal }),
    encoding: "buffer",
    buffer: { stdout: false },
    reject: false,
  });
  const { maxBytes = Infinity } = options;
  const chunks: Buffer[] = [];
  let size = 0;
  child.stdout?.on("data", (chunk: Buffer) => {
    if (size > maxBytes) return;
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) child.kill();
  });
  const { exitCode, stderr, shortMessage } = await child;
  options.signal?.throwIfAborted();
  if (size > maxBytes) return { stdout: Buffer.concat(chunks, maxBytes), exitCode: 0, cut: true };
  if (exitCode === 0 || (exitCode !== undefined && options.accept?.includes(exitCode))) {
    return { stdout: Buffer.concat(chunks), exitCode, cut: false };
  }
  const said = new TextDecoder().decode(stderr).trim().slice(0, 2000);
  const cause = said || (exitCode === undefined ? shortMessage : `exit code ${exitCode}`);
  throw new SubagentError("unavailable", `git ${command} failed: ${cause}`);
}

/** The output as text, without its last line feed. */
export async function gitText(cwd: string, args: readonly string[], options?: GitOptions): Promise<string> {
  return (await git(cwd, args, options)).stdout.toString().replace(/\n$/, "");
}

/** The fields of output that was asked for with `-z`. */
export async function gitFields(cwd: string, args: readonly string[], options?: GitOptions): Promise<string[]> {
  return (await git(cwd, args, options)).stdout.toString().split("\0").slice(0, -1);
}

/** The real path of the top of the working tree around `cwd`. Undefined outside one, or where git cannot be used. */
export async function repositoryRoot(cwd: string): Promise<string | undefined> {
  const top = await gitText(cwd, ["rev-parse", "--show-toplevel"]).catch(() => "");
  return top ? path.resolve(top) : undefined;
}

/** Filters, and hooks that are declared in settings, have no common switch: each is turned off by name. */
async function driverOverrides(cwd: string, { signal, env }: GitOptions): Promise<string[]> {
  const query = ["config", "-z", "--name-only", "--get-regexp", String.raw`^(filter|hook)\..*\.`];
  const keys = await gitFields(cwd, query, { signal, env, accept: [1] });
  return [...new Set(keys.map((key) => key.slice(0, key.lastIndexOf("."))))].flatMap((driver) => {
    if (/[=\uFFFD]/.test(driver)) {
      throw new SubagentError("refused", `git's setting "${driver}" has a name that cannot be turned off. Rename it.`);
    }
    const off = driver.startsWith("hook.") ? ["enabled=false"] : ["clean=", "smudge=", "process=", "required=false"];
    return off.map((setting) => `${driver}.${setting}`);
  });
}
