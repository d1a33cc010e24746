import { SubagentError } from "../protocol/errors.ts";
import type { RunEvent } from "../protocol/run-events.ts";
import { isLive } from "../run/select.ts";
import type { DispatchState } from "../run/state.ts";
import type { RunStore } from "../run/store.ts";
import { namesIn, statOf } from "../system/files.ts";
import { dispatchesFolder, isDispatchId, outlineFile } from "../system/storage.ts";
import type { WriteObserver } from "./appender.ts";
import { readOutline } from "./outline-reader.ts";
import { OutlineWriter } from "./outline-writer.ts";
import { removeDispatch } from "./removal.ts";
import { replay } from "./replay.ts";
import { type DispatchSummary, summaryOf } from "./summary.ts";
import type { WindowInfo } from "./windows.ts";

const SUMMARIES_KEPT = 1000;
/** A folder that changed this shortly before it was read may change again without its time showing it. */
const COARSEST_MTIME_MS = 2000;

interface Options {
  storage: string;
  store: RunStore;
  window: WindowInfo;
  observe: WriteObserver;
}

/** This workspace's dispatches, with their text: written as they run, then listed, replayed and deleted. */
export class History {
  readonly #options: Options;
  /** For dispatches that are live here, or not yet wholly on disk. Each is held in the store meanwhile. */
  readonly #writers = new Map<string, { writer: OutlineWriter; hold: { dispose(): void } }>();
  /** The outline's size that a state in the store stands for. Any other means that another window has been at it. */
  readonly #sizes = new Map<string, number>();
  readonly #loads = new Map<string, Promise<DispatchState | undefined>>();
  readonly #summaries = new Map<string, { size: number; summary: DispatchSummary }>();
  #stored: { ids: readonly string[]; changedAt: number; readAt: number } | undefined;

  constructor(options: Options) {
    this.#options = options;
  }

  record(event: RunEvent, dispatchId: string): void {
    if (OutlineWriter.stores(event)) (this.#writers.get(dispatchId)?.writer ?? this.#begin(dispatchId)).record(event);
  }

  flush(): void {
    for (const { writer } of this.#writers.values()) writer.flush();
  }

  close(): void {
    this.flush();
    for (const id of this.#writers.keys()) this.#end(id);
  }

  /**
   * Puts a dispatch in the store, as it now is. Undefined if it was deleted. Rejects if it is live in another window,
   * since two windows must not drive one run.
   */
  load(id: string): Promise<DispatchState | undefined> {
    if (this.#writers.has(id) || !isDispatchId(id)) return Promise.resolve(this.#options.store.get(id));
    const loading = this.#loads.get(id) ?? this.#load(id).finally(() => this.#loads.delete(id));
    this.#loads.set(id, loading);
    return loading;
  }

  /** Newest first, as ids sort by time. */
  async ids(): Promise<readonly string[]> {
    const folder = dispatchesFolder(this.#options.storage);
    const changedAt = (await statOf(folder))?.mtimeMs ?? 0;
    if (!this.#stored || this.#stored.changedAt !== changedAt || this.#stored.readAt - changedAt < COARSEST_MTIME_MS) {
      const readAt = Date.now();
      this.#stored = { changedAt, readAt, ids: (await namesIn(folder)).filter(isDispatchId).sort().reverse() };
    }
    const { ids } = this.#stored;
    const unstored = [...this.#writers.keys()].filter((id) => !ids.includes(id));
    return unstored.length === 0 ? ids : unstored.concat(ids).sort().reverse();
  }

  /** The newest dispatches, and whether there are older ones. */
  async list(limit: number): Promise<{ dispatches: DispatchSummary[]; more: boolean }> {
    const dispatches: DispatchSummary[] = [];
    for (const id of await this.ids()) {
      const summary = await this.describe(id);
      if (summary && dispatches.length === limit) return { dispatches, more: true };
      if (summary) dispatches.push(summary);
    }
    return { dispatches, more: false };
  }

  /** Reads no transcript. */
  async describe(id: string): Promise<DispatchSummary | undefined> {
    const { storage, store } = this.#options;
    const own = this.#writers.has(id) ? store.get(id) : undefined;
    if (own) return summaryOf(own, false);
    if (!isDispatchId(id)) return undefined;

    const known = this.#summaries.get(id);
    if (known && known.size === (await statOf(outlineFile(storage, id)))?.size) return known.summary;
    const outline = await readOutline(storage, id);
    if (!outline) return undefined;
    const summary = summaryOf(outline.state, outline.liveIn !== undefined);
    if (this.#summaries.size >= SUMMARIES_KEPT) this.#summaries.clear();
    if (outline.certain) this.#summaries.set(id, { size: outline.size, summary });
    return summary;
  }

  /** Removes a dispatch's text, and none of its figures. Rejects if it is live in any window. */
  async delete(id: string): Promise<void> {
    if (!isDispatchId(id)) return;
    const { storage, store } = this.#options;
    await this.#loads.get(id)?.catch(() => {});
    const outline = await readOutline(storage, id);
    const state = store.get(id);
    if (state && isLive(state))
      throw new SubagentError("refused", `"${state.title}" is still running. Cancel it first.`);
    if (outline?.liveIn && !this.#writers.has(id)) throw runningElsewhere(outline.state, outline.liveIn);

    this.#end(id);
    store.forget(id);
    this.#summaries.delete(id);
    const sessions = state?.runs.flatMap(({ session }) => session ?? []) ?? [];
    await removeDispatch(storage, id, [...sessions, ...(outline?.sessions ?? [])]);
  }

  async #load(id: string): Promise<DispatchState | undefined> {
    const { storage, store } = this.#options;
    const size = (await statOf(outlineFile(storage, id)))?.size;
    if (store.get(id) && size !== undefined && size === this.#sizes.get(id)) return store.get(id);

    const outline = await readOutline(storage, id);
    const state = outline && !outline.liveIn ? await replay(outline) : undefined;
    if (this.#writers.has(id)) return store.get(id);
    if (outline?.liveIn) throw runningElsewhere(outline.state, outline.liveIn);
    if (!outline || !state) {
      if (store.get(id)) store.forget(id);
      return undefined;
    }
    store.restore(state);
    this.#remember(id, outline.size);
    return state;
  }

  #begin(dispatchId: string): OutlineWriter {
    const { store, ...options } = this.#options;
    const onWritten = (size: number): void => {
      const state = store.get(dispatchId);
      if (state && isLive(state)) return;
      this.#end(dispatchId);
      this.#remember(dispatchId, size);
    };
    const writer = new OutlineWriter({ ...options, dispatchId, onWritten });
    this.#writers.set(dispatchId, { writer, hold: store.hold(dispatchId) });
    return writer;
  }

  #end(id: string): void {
    const open = this.#writers.get(id);
    this.#writers.delete(id);
    open?.hold.dispose();
    open?.writer.close();
  }

  #remember(id: string, size: number): void {
    for (const known of this.#sizes.keys()) if (!this.#options.store.get(known)) this.#sizes.delete(known);
    this.#sizes.set(id, size);
  }
}

function runningElsewhere({ title }: DispatchState, { workspace, host, pid }: WindowInfo): SubagentError {
  const where = `another window of ${workspace} (process ${pid} on ${host})`;
  return new SubagentError("refused", `"${title}" is running in ${where}. Use that window, or wait until it ends.`);
}
