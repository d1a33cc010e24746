import type { Block, RunEvent, RunPlan } from "../protocol/run-events.ts";
import { clip, KEPT_CHARS } from "./clip.ts";
import type { DispatchState, Item, RunState } from "./state.ts";
import { addTallies, NO_SPEND } from "./tally.ts";

/** More than a model can write in one reply. */
const HUGE_CHARS = 8 * KEPT_CHARS;
const NO_OUTPUT = { output: "", concludedChars: 0 };

/** The one fold behind live view, replay and results. Whatever an event leaves alone keeps its identity. */
export function reduce(state: DispatchState | undefined, event: RunEvent): DispatchState | undefined {
  if (event.type === "dispatched") return { ...event.plan, runs: [], capFrom: 0 };
  if (!state) return undefined;
  if (event.type === "planned") return { ...state, runs: [...state.runs, newRun(event.plan)] };
  if (event.type === "cap-renewed") return { ...state, capFrom: event.from };
  if (event.type === "changes" && event.runId === undefined) return { ...state, changes: event.view };
  return { ...state, runs: state.runs.map((run) => (run.id === event.runId ? reduceRun(run, event) : run)) };
}

function newRun(plan: RunPlan): RunState {
  const unused = { tally: NO_SPEND, activeMs: 0 };
  const { cwd } = plan.step;
  return { ...plan, ...unused, ...NO_OUTPUT, before: unused, phase: "queued", cwd, items: [], questions: [] };
}

function reduceRun(run: RunState, event: Extract<RunEvent, { runId?: string }>): RunState {
  switch (event.type) {
    case "queued":
      return { ...run, phase: "queued", outcome: undefined };
    case "started": {
      const { model, contextWindow, session, cwd, budgets, at } = event;
      const before = { tally: run.tally, activeMs: run.activeMs };
      const start = { phase: "running", outcome: undefined, ...NO_OUTPUT, clockSince: at } as const;
      return { ...run, ...start, model, contextWindow, session, cwd, budgets, before };
    }
    case "spent": {
      const contextTokens = event.contextTokens ?? run.contextTokens;
      return { ...run, model: event.model, tally: addTallies(run.tally, event.tally), contextTokens };
    }
    case "clock":
      return { ...stopClock(run, event.at), clockSince: event.running ? event.at : undefined };
    case "ended": {
      const settled = { ...withBlocks(run, run.items.filter(isDraft)), questions: [] };
      const items = settled.items.map(abandonTool);
      return { ...stopClock(settled, event.at), items, phase: "ended", outcome: event.outcome };
    }
    case "prompt":
      return append(run, { kind: "prompt", text: event.text });
    case "delta": {
      const at = run.items.findLastIndex(
        (item) => item.kind !== "notice" && (!isDraft(item) || item.draft === event.index),
      );
      const item = run.items[at];
      if (!item || !isDraft(item)) return append(run, { kind: event.kind, text: event.text, draft: event.index });
      return { ...run, items: run.items.with(at, { ...item, text: item.text + event.text }) };
    }
    case "message":
      return withBlocks(run, event.blocks, event.concludes);
    case "tool-call": {
      const { callId, name, args } = event;
      return append(run, { kind: "tool", callId, name, args, output: "", state: "running" });
    }
    case "tool-output": {
      const at = run.items.findLastIndex((item) => item.kind === "tool" && item.callId === event.callId);
      const item = run.items[at];
      if (item?.kind !== "tool") return run;
      return { ...run, items: run.items.with(at, { ...item, output: event.output, state: event.state }) };
    }
    case "notice":
      return append(run, { kind: "notice", level: event.level, text: event.text });
    case "asked":
      return { ...run, questions: [...run.questions, event.question] };
    case "answered":
      return { ...run, questions: run.questions.filter(({ id }) => id !== event.questionId) };
    case "links": {
      const item = run.items[event.item];
      if (item?.kind !== "text") return run;
      return { ...run, items: run.items.with(event.item, { ...item, links: event.links }) };
    }
    case "findings":
      return { ...run, findings: event.view };
    case "changes":
      return { ...run, changes: event.view };
  }
}

function isDraft(item: Item): item is Block & { draft: number } {
  return "draft" in item;
}

function abandonTool(item: Item): Item {
  return item.kind === "tool" && item.state === "running" ? { ...item, state: "error" } : item;
}

function append(run: RunState, item: Item): RunState {
  return { ...run, items: [...run.items, item] };
}

function withBlocks(run: RunState, blocks: readonly Block[], concludes = false): RunState {
  const finished = blocks.filter(({ text }) => text !== "").map(({ kind, text }) => ({ kind, text }));
  const reply = finished.flatMap(({ kind, text }) => (kind === "text" ? [text] : [])).join("\n\n");
  const earlier = run.items.filter((item) => !isDraft(item));
  const items = finished.length > 0 ? [...earlier.map(clipHuge), ...finished] : earlier;
  if (reply.trim() === "") return { ...run, items };
  const output = run.concludedChars > 0 ? `${run.output.slice(0, run.concludedChars)}\n\n${reply}` : reply;
  return { ...run, items, output, concludedChars: concludes ? output.length : run.concludedChars };
}

/** Only the latest reply is kept whole at any size, so that memory does not grow with all that a run has said. */
function clipHuge(item: Item): Item {
  const isBlock = item.kind === "text" || item.kind === "thinking";
  return isBlock && item.text.length > HUGE_CHARS ? { kind: item.kind, text: clip(item.text) } : item;
}

function stopClock(run: RunState, at: number): RunState {
  return { ...run, activeMs: run.activeMs + Math.max(0, at - (run.clockSince ?? at)), clockSince: undefined };
}
