import { describeBudgetStop, formatDuration, formatTally, headline, plural, STATUS_LABELS } from "../../run/format.ts";
import { dispatchStatus, dispatchTally, runsOf, treeOf } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { describeCall } from "../../run/tool-line.ts";
import { describeWait } from "../status/wording.ts";
import { literal } from "./markdown.ts";

export interface FollowUp {
  label: string;
  prompt: string;
  /** Empty for plain words. Without it, the chat would repeat the last command. */
  command: string;
}

const RUNS_IN_PROGRESS = 3;
const FILES_NAMED = 20;
const ERROR_CHARS = 1000;

/** Nothing for a dispatch's only run, whose task the user has just typed. */
export function taskHeading(dispatch: DispatchState, run: RunState): string | undefined {
  const siblings = runsOf(dispatch, run.parent);
  if (siblings.length === 1 && !run.parent) return undefined;
  const position = siblings.findIndex(({ id }) => id === run.id) + 1;
  const number = siblings.length > 1 ? `${position}. ` : "";
  // The rest of a task may be an attachment, and a workflow's steps all have the one request.
  const [opening = ""] = run.step.request === undefined ? run.step.task.split("\n", 1) : [];
  const task = opening === "{previous}" ? "" : headline(opening, 60);
  return `${position > 1 ? "---\n\n" : ""}### ${number}${literal(run.agent)}${task && `: ${literal(task)}`}`;
}

/** How a run ended, and below it how those that it delegated to did. */
export function statusLines(dispatch: DispatchState, run: RunState): string {
  const nested = run.depth === 0 ? [] : treeOf(dispatch, run.id).slice(1);
  const list = nested.map((each) => `${"  ".repeat(each.depth - run.depth - 1)}- ${statusLine(each)}`);
  return [statusLine(run), ...list].join("\n");
}

function statusLine({ agent, outcome, activeMs, model }: RunState): string {
  const { status = "interrupted", budget, error } = outcome ?? {};
  const cause = budget ? `${describeBudgetStop(budget)}, so the reply is partial` : error;
  const facts = [cause && headline(cause, ERROR_CHARS), model && formatDuration(activeMs), model];
  return [
    `**${literal(agent)}: ${STATUS_LABELS[status]}**`,
    ...facts.flatMap((fact) => (fact ? literal(fact) : [])),
  ].join(" · ");
}

/** The files that were changed, and those that a review left out. */
export function workNotes({ runs }: DispatchState): string[] {
  const views = runs.flatMap(({ changes }) => changes ?? []);
  const changed = [...new Set(views.flatMap(({ files }) => files.map(({ path }) => path)))];
  const total = views.reduce((sum, { unlisted }) => sum + unlisted, changed.length);
  const skipped = runs
    .flatMap(({ findings }) => findings?.skipped ?? [])
    .map(({ path, reason }) => `${path} (${reason})`);
  const list = (names: string[]): string =>
    literal(names.slice(0, FILES_NAMED).join(", ")) + (names.length > FILES_NAMED ? ", …" : ".");
  return [
    total > 0 && `Changed ${plural(total, "file")}: ${list(changed)}`,
    views.some(({ checkout }) => checkout === "waiting") && "The changes wait in a checkout: apply them in the panel.",
    skipped.length > 0 && `Skipped ${plural(skipped.length, "file")}: ${list(skipped)}`,
  ].filter((note) => note !== false);
}

export function usageLine(dispatch: DispatchState): string {
  return `*${literal(formatTally(dispatchTally(dispatch)))}*`;
}

export function progressLine({ runs }: DispatchState): string {
  const waiting = runs.find(({ questions }) => questions.length > 0);
  if (waiting) return `${describeWait(waiting)} in the panel`;
  const tasks = runs.filter(({ depth }) => depth === 1);
  const running = runs.filter(({ phase }) => phase === "running");
  const working = running.filter(({ id }) => !running.some(({ parent }) => parent?.runId === id));
  const ended = tasks.filter(({ phase }) => phase === "ended").length;
  const count = tasks.length > 1 ? [`${ended} of ${plural(tasks.length, "task")} finished`] : [];
  const doing = working.slice(0, RUNS_IN_PROGRESS).map((run) => `${run.agent}: ${activity(run)}`);
  return [...count, ...doing].join(" · ") || "Waiting to start";
}

function activity({ items }: RunState): string {
  const last = items.at(-1);
  if (last?.kind === "tool") return headline(describeCall(last.name, last.args), 60);
  if (last?.kind === "notice") return headline(last.text, 60);
  return last?.kind === "text" ? "Writing" : "Thinking";
}

/** What a user is likely to want next. Plain words go to the coordinator, which has seen the reply. */
export function followUps(dispatch: DispatchState): FollowUp[] {
  const done = dispatch.runs.filter(({ depth, outcome }) => depth === 1 && outcome?.status === "ok");
  const words = (label: string, prompt: string): FollowUp => ({ label, prompt, command: "" });
  const last = dispatchStatus(dispatch) === "ok" ? done.at(-1) : undefined;
  const changed = dispatch.runs.some(({ changes }) => changes && changes.total.files > 0 && !changes.checkout);
  return [
    done.some(({ findings }) => findings?.rows.some(({ state }) => state === "open")) &&
      words("Fix these findings", "Have the worker fix the findings above."),
    changed && last?.agent !== "reviewer" && { label: "Review the changes", prompt: "", command: "review" },
    last?.agent === "scout" && words("Make a plan from this", "Have the planner make a plan from the report above."),
    last?.agent === "planner" && words("Implement this plan", "Have the worker carry out the plan above."),
    { label: "Show what agents have cost", prompt: "", command: "stats" },
  ].filter((followUp) => followUp !== false);
}
