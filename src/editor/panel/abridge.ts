import type { Question, RunEvent, Step } from "../../protocol/run-events.ts";
import { cut, CUT_MARK } from "../../run/cut.ts";
import type { DispatchState, Item, RunState } from "../../run/state.ts";

/** The most characters that the page gets of each kind of text. The host keeps all of it. */
export const SHOWN = {
  reply: 1_200_000,
  /** Of all the finished replies in a snapshot. The newest are served first, and the others get `excerpt`. */
  replies: 2_400_000,
  question: 200_000,
  openResult: 60_000,
  prompt: 20_000,
  excerpt: 4000,
  line: 200,
} as const;

const MAX_ARGUMENT_ENTRIES = 64;
const MAX_ARGUMENT_DEPTH = 6;

/** Whether the reader has opened this tool call. */
export type IsOpen = (runId: string, callId: string) => boolean;

export function abridgeDispatch(dispatch: DispatchState, isOpen: IsOpen): DispatchState {
  let allowance: number = SHOWN.replies;
  function abridgeItem(item: Item, runId: string): Item {
    if (item.kind === "tool") {
      return { ...item, args: abridgeArgs(item.args), output: abridgeResult(item.output, isOpen(runId, item.callId)) };
    }
    if (item.kind === "prompt" || item.kind === "notice") return { ...item, text: cut(item.text, SHOWN.prompt) };
    // Deltas will be appended to a draft, so it is cut only where they stop.
    const length = item.draft === undefined ? Math.max(SHOWN.excerpt, Math.min(SHOWN.reply, allowance)) : SHOWN.reply;
    const text = cut(item.text, length);
    allowance -= text.length;
    return { ...item, text, links: item.links?.filter(({ end }) => end <= length) };
  }
  const runs = dispatch.runs.toReversed().map((run): RunState => ({
    ...run,
    step: abridgeStep(run.step),
    output: cut(run.output, SHOWN.line),
    questions: run.questions.map(abridgeQuestion),
    items: run.items
      .toReversed()
      .map((item) => abridgeItem(item, run.id))
      .toReversed(),
  }));
  return { ...dispatch, runs: runs.toReversed() };
}

/** `dispatch` is the state after the event. Undefined for a delta that lies past the cut. */
export function abridgeEvent(event: RunEvent, dispatch: DispatchState, isOpen: IsOpen): RunEvent | undefined {
  switch (event.type) {
    case "planned":
      return { ...event, plan: { ...event.plan, step: abridgeStep(event.plan.step) } };
    case "prompt":
    case "notice":
      return { ...event, text: cut(event.text, SHOWN.prompt) };
    case "delta": {
      const items = dispatch.runs.find(({ id }) => id === event.runId)?.items;
      const draft = items?.findLast((item) => "draft" in item && item.draft === event.index);
      const room = SHOWN.reply - (draft && "text" in draft ? draft.text.length - event.text.length : 0);
      return room < 0 ? undefined : { ...event, text: cut(event.text, room) };
    }
    case "message":
      return { ...event, blocks: event.blocks.map(({ kind, text }) => ({ kind, text: cut(text, SHOWN.reply) })) };
    case "tool-call":
      return { ...event, args: abridgeArgs(event.args) };
    case "tool-output":
      return { ...event, output: abridgeResult(event.output, isOpen(event.runId, event.callId)) };
    case "asked":
      return { ...event, question: abridgeQuestion(event.question) };
    default:
      return event;
  }
}

function abridgeResult(output: string, open: boolean): string {
  return cut(output, open ? SHOWN.openResult : SHOWN.line);
}

function abridgeStep({ task, request, instructions: _unshown, ...step }: Step): Step {
  return { ...step, task: cut(task, SHOWN.excerpt), request: request && cut(request, SHOWN.excerpt) };
}

function abridgeQuestion(question: Question): Question {
  const { message, text } = question;
  return { ...question, message: message && cut(message, SHOWN.prompt), text: text && cut(text, SHOWN.question) };
}

function abridgeArgs(args: object, depth = 0): Record<string, unknown> {
  const entries = Object.entries(args).slice(0, MAX_ARGUMENT_ENTRIES);
  return Object.fromEntries(entries.map(([key, value]) => [key, abridgeValue(value, depth + 1)]));
}

function abridgeValue(value: unknown, depth: number): unknown {
  if (typeof value === "string") return cut(value, SHOWN.excerpt);
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_ARGUMENT_DEPTH) return CUT_MARK;
  if (!Array.isArray(value)) return abridgeArgs(value, depth);
  const entries = value.slice(0, MAX_ARGUMENT_ENTRIES).map((entry) => abridgeValue(entry, depth + 1));
  return value.length > entries.length ? [...entries, CUT_MARK] : entries;
}
