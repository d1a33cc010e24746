import { constants, copyFile, mkdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { SubagentError } from "../protocol/errors.ts";
import type { RunState } from "../run/state.ts";
import { statOf } from "../system/files.ts";
import { dispatchFolder } from "../system/storage.ts";

/**
 * pi appends to the session that it opens, so a terminal gets a copy. Until the run itself goes on it is the same copy,
 * with whatever was said in the terminal before.
 */
export async function copyForTerminal(
  storage: string,
  dispatchId: string,
  run: RunState,
): Promise<{ cwd: string; session: string }> {
  const original = run.session === undefined ? undefined : await statOf(run.session);
  if (!run.session || !original) throw new SubagentError("unavailable", `This run of ${run.agent} has no transcript.`);
  const folder = join(dispatchFolder(storage, dispatchId), "terminal");
  const session = join(folder, `${original.size}-${basename(run.session)}`);
  await mkdir(folder, { recursive: true });
  if (!(await statOf(session))) await copyFile(run.session, session, constants.COPYFILE_FICLONE);
  // A worktree is removed once its changes are applied.
  return { cwd: (await statOf(run.cwd)) ? run.cwd : run.step.cwd, session };
}
