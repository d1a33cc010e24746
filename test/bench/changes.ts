import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { median, record, time } from "../support/bench.ts";
import { createChanges } from "../support/changes.ts";
import { createRepo, type Repo } from "../support/repo.ts";

const nameOf = (at: number) => `p${Math.floor(at / 2500)}/d${Math.floor(at / 100)}/f${at}.ts`;

/** All the time that a run spends in the hooks when it makes `edits` edits, and one command changes `files` files. */
function recording(repo: Repo, edits: number, files: number, runs = 9) {
  const { start } = createChanges(repo.dir);
  let round = 0;
  const once = async () => {
    const text = `export const round = ${Date.now()}${round++};\n`;
    const run = await start();
    for (let at = 0; at < edits; at++) await run.write(nameOf(at), text);
    if (files > 0) {
      const close = await run.open();
      repo.write(Object.fromEntries(Array.from({ length: files }, (_, at) => [nameOf(edits + at), text])));
      await close();
    }
    expect(await run.end()).toHaveLength(edits + files);
  };
  return time(once, { runs });
}

test("recording in a repository of 50,000 files", async () => {
  const repo = createRepo(
    Object.fromEntries(Array.from({ length: 50_000 }, (_, at) => [nameOf(at), `// ${at % 100}\n`])),
  );
  // git reads, rather than trusts, every file that is as new as the index.
  await sleep(1100);
  repo.git("status");
  record("record 3 edits, 50,000 files", await recording(repo, 3, 0), { must: 300 });
  const short = record("record 3 edits and a command, 50,000 files", await recording(repo, 3, 3), { must: 300 });

  const commit = "commit refs/heads/main\ncommitter T <t@example.invalid> 0 +0000\ndata 0\n";
  const input = `${commit}from ${repo.git("rev-parse", "HEAD")}\n${commit.repeat(20_000)}`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repo.dir, input });
  const long = median(await recording(repo, 3, 3));
  record("the same with 20,000 more commits, against it", long / short, { unit: "x", must: 1.5 });
  record("record a command that changes 1,000 files", await recording(repo, 0, 1000, 3));
  const checkout = () => createChanges(repo.dir).start(undefined, { isolation: "worktree" });
  record("make a checkout of 50,000 files", await time(checkout, { runs: 1, warmUps: 0 }));
}, 600_000);
