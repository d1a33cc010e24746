import { describeBudgetStop, formatDuration, formatTally, STATUS_LABELS } from "../run/format.ts";
import { dispatchStatus, dispatchTally, elapsedMs, statusOf } from "../run/select.ts";
import type { DispatchState, Item, RunState } from "../run/state.ts";
import { describeCall } from "../run/tool-line.ts";

/** A dispatch, or one of its runs, as a document. Replies are Markdown already; all other text is quoted or escaped. */
export function toMarkdown(dispatch: DispatchState, runId?: string): string {
  const only = dispatch.runs.find(({ id }) => id === runId);
  const tops = only ? [only] : dispatch.runs.filter(({ parent }) => !parent);
  const facts = [new Date(dispatch.at).toLocaleString()];
  if (!only && dispatch.runs.length > 1) {
    facts.push(STATUS_LABELS[dispatchStatus(dispatch)], formatTally(dispatchTally(dispatch)));
  }
  const runs = tops.flatMap((run) => runBlocks(dispatch, run, 2));
  return `${[`# ${escape(dispatch.title)}`, facts.join(" · "), ...runs].join("\n\n")}\n`;
}

function runBlocks(dispatch: DispatchState, run: RunState, level: number): string[] {
  const { outcome, model, items } = run;
  const status = STATUS_LABELS[statusOf(run)];
  const facts = model ? [escape(model), formatTally(run.tally), formatDuration(elapsedMs(run, Date.now()))] : [];
  const prompted = items.some(({ kind }) => kind === "prompt");
  const children = dispatch.runs.filter(({ parent }) => parent?.runId === run.id);
  return [
    `${"#".repeat(Math.min(level, 6))} ${escape(run.agent)}`,
    [status, ...facts].join(" · "),
    ...(prompted ? [] : [itemBlock({ kind: "prompt", text: run.step.request ?? run.step.task })]),
    ...items.map(itemBlock),
    ...(outcome?.budget ? [`**${describeBudgetStop(outcome.budget)}**`] : []),
    ...(outcome?.error ? [`**${status}:** ${escape(outcome.error)}`] : []),
    ...children.flatMap((child) => runBlocks(dispatch, child, level + 1)),
  ];
}

function itemBlock(item: Item): string {
  switch (item.kind) {
    case "prompt":
      return `**Prompt**\n\n${fenced(item.text)}`;
    case "text":
      return closeFence(item.text);
    case "thinking":
      return folded("Thinking", [fenced(item.text)]);
    case "notice":
      return `> ${escape(item.text)}`;
    case "tool": {
      const args = fenced(JSON.stringify(item.args, undefined, 2), "json");
      const summary = `${describeCall(item.name, item.args)}${item.state === "error" ? " (failed)" : ""}`;
      return folded(summary, item.output === "" ? [args] : [args, fenced(item.output)]);
    }
  }
}

function folded(summary: string, blocks: string[]): string {
  const label = summary.replace(/[<>&\r\n]/g, (character) => `&#${character.charCodeAt(0)};`);
  return [`<details><summary>${label}</summary>`, ...blocks, "</details>"].join("\n\n");
}

function fenced(text: string, language = "text"): string {
  const longest = [...text.matchAll(/`{3,}/g)].reduce((most, [ticks]) => Math.max(most, ticks.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

/** A reply that was cut off inside a code block would swallow the rest of the document. */
function closeFence(reply: string): string {
  let open: string | undefined;
  for (const [, fence = "", rest = ""] of reply.matchAll(/^ {0,3}(`{3,}|~{3,})(.*)$/gm)) {
    if (open === undefined) open = fence.startsWith("`") && rest.includes("`") ? undefined : fence;
    else if (fence.startsWith(open) && rest.trim() === "") open = undefined;
  }
  return open === undefined ? reply : `${reply}\n${open}`;
}

function escape(text: string): string {
  return text.replace(/\s*\n\s*/g, " ").replace(/[\\`*_[\]<>&#~|]/g, "\\$&");
}
