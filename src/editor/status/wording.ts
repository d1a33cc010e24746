import { describeBudgetStop, formatCost, headline, plural, STATUS_LABELS } from "../../run/format.ts";
import { dispatchStatus, dispatchTally, runsOf } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { addTallies, NO_SPEND } from "../../run/tally.ts";
import { inert } from "../inert.ts";

/** What is said of a dispatch that ended out of sight, kept without its transcript. */
export interface Ending {
  dispatchId: string;
  title: string;
  /** Why not all went well. */
  trouble: string | undefined;
  label: string;
}

export interface StatusLine {
  text: string;
  tooltip: string;
  urgent: boolean;
  /** The arguments of `subagent.showRun`. */
  target: string[];
}

function plainLabel(text: string, length: number): string {
  return inert(headline(text, length));
}

export function endingOf(dispatch: DispatchState): Ending {
  const runs = runsOf(dispatch);
  const troubled = runs.find(({ outcome }) => outcome?.status === "failed" || outcome?.status === "budget");
  const { budget, error = "failed" } = troubled?.outcome ?? {};
  const trouble = troubled && plainLabel(`${troubled.agent}: ${budget ? describeBudgetStop(budget) : error}`, 200);
  const label = STATUS_LABELS[dispatchStatus(dispatch)];
  return { dispatchId: dispatch.id, title: plainLabel(dispatch.title, 60), trouble, label };
}

export function describeWait(run: RunState): string {
  const paused = run.questions[0]?.kind === "handover";
  return `${plainLabel(run.agent, 30)} ${paused ? "waits for your go-ahead" : "has a question"}`;
}

/** A question comes first, then what is running, then the last ending that the user has not seen. */
export function statusLine(live: readonly DispatchState[], unseen: Ending | undefined): StatusLine | undefined {
  for (const dispatch of live) {
    const run = dispatch.runs.find(({ questions }) => questions.length > 0);
    if (!run) continue;
    const tooltip = inert(headline(dispatch.title));
    return { text: `$(bell-dot) ${describeWait(run)}`, tooltip, urgent: true, target: [dispatch.id, run.id] };
  }
  if (live.length > 0) return runningLine(live);
  if (!unseen) return undefined;
  const { dispatchId, title, trouble, label } = unseen;
  const text = `$(${trouble ? "warning" : "check"}) ${label}: ${headline(title, 30)}`;
  return { text, tooltip: trouble ?? title, urgent: false, target: [dispatchId] };
}

function runningLine(live: readonly DispatchState[]): StatusLine {
  const unfinished = live.flatMap(({ runs }) => runs.filter(({ phase }) => phase !== "ended"));
  const running = unfinished.filter(({ phase }) => phase === "running");
  const who = running.length > 1 ? plural(running.length, "agent") : (running[0] ?? unfinished[0])?.agent;
  const tally = live.map(dispatchTally).reduce(addTallies, NO_SPEND);
  return {
    text: `$(loading~spin) ${plainLabel(who ?? "", 30)}${tally.cost > 0 ? ` · ${formatCost(tally)}` : ""}`,
    tooltip: live.map(({ title }) => inert(headline(title))).join("\n"),
    urgent: false,
    target: [],
  };
}
