import { toolPath } from "../pi/paths.ts";
import { EDIT_TOOLS } from "../protocol/tools.ts";
import type { RunState } from "../run/state.ts";
import { moved } from "../system/paths.ts";
import type { Role } from "./extract.ts";
import { checkoutsOf } from "./places.ts";

/** How a task hands over a file: in a diff, whole, or as a selection. */
const GIVEN = /^(?:\+\+\+ b\/(.{1,500}?)\t?|(?:Selected in|Contents of) (.{1,500}?):[\d-]*)$/gm;
const REVIEWING = /review|audit|critic|inspect|审查/i;

function pathsOf(run: RunState, tools: readonly string[]): string[] {
  return run.items.flatMap((item) => {
    const path = item.kind === "tool" && item.state === "ok" && tools.includes(item.name) && item.args.path;
    return typeof path === "string" && !path.startsWith("file:") ? [toolPath(path, run.cwd)] : [];
  });
}

export function filesEdited(run: RunState): string[] {
  return pathsOf(run, EDIT_TOOLS);
}

export function filesGiven(run: RunState): string[] {
  const prompt = run.items.find((item) => item.kind === "prompt")?.text ?? "";
  return [...prompt.matchAll(GIVEN)].map(([, inDiff, whole]) => toolPath(inDiff ?? whole ?? "", run.cwd));
}

export function filesTouched(run: RunState): string[] {
  return [...pathsOf(run, ["read", "grep", "git", ...EDIT_TOOLS]), ...filesGiven(run)];
}

/** The user's own copy of a file in a run's worktree. Any other path stays as it is. */
export function inWorkspace(file: string, { cwd, step }: RunState): string {
  return moved(file, ...checkoutsOf({ cwd, home: step.cwd }));
}

/** By the agent's name, or the opening of an ad-hoc agent's instructions. */
export function roleOf({ agent, step }: RunState): Role {
  if (step.coordinator) return "other";
  if (REVIEWING.test(step.instructions?.slice(0, 200) ?? agent)) return "reviewer";
  return /scout|planner|explor/i.test(agent) ? "guide" : "other";
}
