import { randomUUID } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DispatchResult, RunResult } from "../protocol/api.ts";
import { MAX_REPLY_CHARS } from "../protocol/limits.ts";
import type { RunPlan } from "../protocol/run-events.ts";
import { describeBudgetStop } from "../run/format.ts";
import { runsOf } from "../run/select.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import { toUsage } from "../run/tally.ts";
import { dispatchFolder } from "../system/storage.ts";
import type { Report } from "./ports.ts";

export function resultsOf(
  dispatch: DispatchState,
  reports: ReadonlyMap<string, Report>,
  parent?: RunPlan["parent"],
): RunResult[] {
  function toResult(run: RunState): RunResult {
    const { agent, output, model, depth, activeMs, tally, outcome } = run;
    const { references = [], findings = [], changes = [] } = reports.get(run.id) ?? {};
    const { status = "interrupted", error, budget } = outcome ?? {};
    const children = dispatch.runs.filter((each) => each.parent?.runId === run.id).map(toResult);
    const optional = { ...(error && { error }), ...(budget && { budget }), ...(model && { model }) };
    return {
      agent,
      status,
      output,
      ...optional,
      depth,
      durationMs: activeMs,
      usage: toUsage(tally),
      children,
      references,
      findings,
      changes,
    };
  }
  return runsOf(dispatch, parent).map(toResult);
}

/** What a calling model is told: a block for each task. A long reply is cut, and kept whole in a file under `storage`. */
export async function describeResults({ id, results }: DispatchResult, storage: string): Promise<string> {
  const blocks = results.map(async ({ agent, status, output, error, budget, changes }, index) => {
    const heading = `## ${results.length > 1 ? `${index + 1}. ` : ""}${agent}: ${status === "budget" ? "BUDGET STOP" : status}`;
    const stop = budget && `${describeBudgetStop(budget)}. The work is unfinished, and this reply is partial.`;
    const changed =
      changes.length > 0 && `Files changed: ${changes.slice(0, 100).join(", ")}${changes.length > 100 ? ", …" : ""}`;
    return [heading, stop, error, await capped(output, dispatchFolder(storage, id)), changed]
      .filter(Boolean)
      .join("\n\n");
  });
  return (await Promise.all(blocks)).join("\n\n");
}

async function capped(reply: string, folder: string): Promise<string> {
  if (reply.length <= MAX_REPLY_CHARS) return reply;
  const file = join(folder, `reply-${randomUUID()}.md`);
  await mkdir(folder, { recursive: true });
  await writeFile(file, reply);
  return `${reply.slice(0, MAX_REPLY_CHARS).toWellFormed()}\n\n[Cut at ${MAX_REPLY_CHARS} of ${reply.length} characters. The whole reply is in ${file}]`;
}
