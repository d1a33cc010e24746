import type { RunEvent } from "../../protocol/run-events.ts";
import { findRun, isReplaced } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";

/** One message of an agent. */
export interface Passage {
  kind: "passage";
  runId: string;
  text: string;
  whole: boolean;
}

export type Line = Passage | { kind: "opening" | "closing"; runId: string };

/**
 * Puts what the runs of a dispatch say in the one order in which a chat can show it: task after task, however they
 * overlap, with the coordinator's words between. Deeper runs speak only through their callers.
 */
export class Script {
  readonly #lines: Line[] = [];
  readonly #open = new Map<string, { passage: Passage; block: number | undefined }>();

  /** A run that has already ended gives only its last reply. */
  constructor(dispatch: DispatchState) {
    const current = dispatch.runs.filter(({ id }) => !isReplaced(dispatch, id));
    const callOrder = (run: RunState): number => (run.depth === 0 ? Infinity : run.parent ? 0 : run.stage);
    for (const run of current.filter(speaks).sort((a, b) => callOrder(a) - callOrder(b))) {
      this.#introduce(run);
      this.#add(run, run.output);
      this.#finish(run);
      for (const item of run.items) {
        if (item.kind === "text" && item.draft !== undefined) this.#add(run, item.text, item.draft);
      }
    }
  }

  /** The first line that has not been shown. */
  get next(): Line | undefined {
    return this.#lines[0];
  }

  advance(): void {
    this.#lines.shift();
  }

  take(event: RunEvent, dispatch: DispatchState): void {
    const runId = event.type === "planned" ? event.plan.id : "runId" in event && event.runId;
    const run = runId ? findRun(dispatch, runId) : undefined;
    if (!run || !speaks(run)) return;
    if (event.type === "planned") this.#introduce(run);
    else if (event.type === "delta" && event.kind === "text") this.#add(run, event.text, event.index);
    else if (event.type === "ended") this.#finish(run);
    else if (event.type === "message") {
      const texts = event.blocks.flatMap(({ kind, text }) => (kind === "text" && text ? [text] : []));
      const whole = withoutReturns(texts.join("\n\n"));
      const streamed = this.#open.get(run.id)?.passage.text ?? "";
      // A pi extension may have rewritten the message.
      const continues = whole.startsWith(streamed) || streamed.trim() === whole.trim();
      if (!continues) this.#finish(run);
      this.#add(run, continues ? whole.slice(streamed.length) : whole);
      this.#finish(run);
    }
  }

  #introduce({ id: runId, depth }: RunState): void {
    if (depth > 0) this.#lines.push({ kind: "opening", runId }, { kind: "closing", runId });
  }

  #add({ id: runId }: RunState, text: string, block?: number): void {
    if (!text) return;
    const open = this.#open.get(runId);
    if (open) {
      open.passage.text += (block === undefined || block === open.block ? "" : "\n\n") + withoutReturns(text);
      open.block = block;
      return;
    }
    const passage: Passage = { kind: "passage", runId, text: withoutReturns(text), whole: false };
    const closing = this.#lines.findIndex((line) => line.kind === "closing" && line.runId === runId);
    this.#lines.splice(closing === -1 ? this.#lines.length : closing, 0, passage);
    this.#open.set(runId, { passage, block });
  }

  #finish({ id }: RunState): void {
    const open = this.#open.get(id);
    if (open) open.passage.whole = true;
    this.#open.delete(id);
  }
}

function speaks({ depth }: RunState): boolean {
  return depth <= 1;
}

function withoutReturns(text: string): string {
  return text.replaceAll("\r", "");
}
