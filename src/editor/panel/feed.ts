import type { HostMessage } from "../../protocol/panel.ts";
import type { RunEvent } from "../../protocol/run-events.ts";
import { findRun } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import type { RunStore } from "../../run/store.ts";
import { abridgeDispatch, abridgeEvent, SHOWN, type IsOpen } from "./abridge.ts";

const FRAME_MS = 16;

/** Keeps a page's copy of one dispatch up to date: a snapshot, then at most one batch of events a frame. */
export class Feed {
  readonly #store: RunStore;
  readonly #dispatchId: string;
  readonly #post: (message: HostMessage<DispatchState>) => void;
  readonly #opened = new Set<string>();
  readonly #isOpen: IsOpen = (runId, callId) => this.#opened.has(`${runId} ${callId}`);
  #subscription: { dispose(): void } | undefined;
  #timer: NodeJS.Timeout | undefined;
  #pending: RunEvent[] = [];
  #replyCharsSent = 0;

  constructor(store: RunStore, dispatchId: string, post: (message: HostMessage<DispatchState>) => void) {
    this.#store = store;
    this.#dispatchId = dispatchId;
    this.#post = post;
  }

  /** Starts over from a snapshot, so the page need not have seen anything before. */
  start(): void {
    this.stop();
    const dispatch = this.#store.get(this.#dispatchId);
    this.#post({ type: "snapshot", dispatch: dispatch && abridgeDispatch(dispatch, this.#isOpen), now: Date.now() });
    this.#subscription = this.#store.subscribe((event, state) => {
      if (state.id === this.#dispatchId) this.#queue(event, state);
    });
  }

  stop(): void {
    this.#subscription?.dispose();
    clearTimeout(this.#timer);
    this.#subscription = this.#timer = undefined;
    this.#pending = [];
    this.#replyCharsSent = 0;
  }

  /** From now on, the page gets this call's result rather than its first line. */
  expand(runId: string, callId: string): void {
    this.#opened.add(`${runId} ${callId}`);
    const dispatch = this.#store.get(this.#dispatchId);
    const call = findRun(dispatch, runId)?.items.findLast((item) => item.kind === "tool" && item.callId === callId);
    if (!this.#subscription || !dispatch || call?.kind !== "tool") return;
    this.#queue({ type: "tool-output", runId, callId, output: call.output, state: call.state }, dispatch);
  }

  #queue(whole: RunEvent, dispatch: DispatchState): void {
    const event = abridgeEvent(whole, dispatch, this.#isOpen);
    if (!event) return;
    if (event.type === "message") for (const { text } of event.blocks) this.#replyCharsSent += text.length;
    const at = "runId" in event ? this.#pending.findLastIndex((e) => "runId" in e && e.runId === event.runId) : -1;
    const merged = merge(this.#pending[at], event);
    if (merged) this.#pending[at] = merged;
    else this.#pending.push(event);
    // After a quiet frame, the first event does not wait for another.
    this.#timer ??= setTimeout(() => this.#flush(), 0);
  }

  #flush(): void {
    const events = this.#pending;
    this.#pending = [];
    this.#timer = undefined;
    // A fresh snapshot shortens older replies, which bounds what the page holds.
    if (this.#replyCharsSent > SHOWN.replies) return this.start();
    if (events.length === 0) return;
    this.#timer = setTimeout(() => this.#flush(), FRAME_MS);
    this.#post({ type: "events", events });
  }
}

/** One event with the effect of two successive events of a run, if there is one. */
function merge(earlier: RunEvent | undefined, later: RunEvent): RunEvent | undefined {
  if (earlier?.type === "delta" && later.type === "delta" && earlier.index === later.index) {
    return { ...earlier, text: earlier.text + later.text };
  }
  if (earlier?.type === "tool-output" && later.type === "tool-output" && earlier.callId === later.callId) return later;
  return undefined;
}
