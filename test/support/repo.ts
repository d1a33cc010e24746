import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Files, tempDir, writeFiles } from "./files.ts";

export interface Repo {
  dir: string;
  /** Returns git's output without its last newline. */
  git(...args: string[]): string;
  path(name: string): string;
  read(name: string): string;
  write(files: Files): void;
  /** Writes the files, then commits everything. */
  commit(message: string, files?: Files): void;
}

/** A git repository on branch `main` whose one commit holds `files`. */
export function createRepo(files: Files = {}, dir = tempDir()): Repo {
  const repo = openRepo(dir);
  repo.git("init", "--quiet", "--initial-branch=main");
  repo.git("config", "user.name", "Test");
  repo.git("config", "user.email", "test@example.invalid");
  repo.commit("Start", files);
  return repo;
}

/** The developer's git settings do not apply to its commands. */
export function openRepo(dir: string): Repo {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GIT_"));
  const env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
  const repo: Repo = {
    dir,
    git: (...args) => execFileSync("git", args, { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).replace(/\n$/, ""),
    path: (name) => join(dir, name),
    read: (name) => readFileSync(join(dir, name), "utf8"),
    write: (changed) => writeFiles(dir, changed),
    commit(message, changed = {}) {
      repo.write(changed);
      repo.git("add", "--all");
      repo.git("commit", "--quiet", "--allow-empty", "--message", message);
    },
  };
  return repo;
}
