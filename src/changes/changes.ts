import type { Report, RunContext, RunHooks, WritingCall } from "../dispatch/ports.ts";
import { SubagentError } from "../protocol/errors.ts";
import { findRun, isLive } from "../run/select.ts";
import type { RunStore } from "../run/store.ts";
import { namesIn, realTarget, statOf } from "../system/files.ts";
import { contains, relativeName, withSlashes } from "../system/paths.ts";
import { dispatchesFolder } from "../system/storage.ts";
import { KeyedTurns } from "../system/turns.ts";
import { type Applied, applyWork } from "./apply.ts";
import { mapFiles } from "./batches.ts";
import { checkoutOwners } from "./checkout-owner.ts";
import { type Checkout, workIn } from "./checkout.ts";
import { closeCheckout, Isolation } from "./isolation.ts";
import { Journal, journalFile, type Step } from "./journal.ts";
import { patchOf } from "./patch.ts";
import { Recording } from "./recording.ts";
import { type Scope, stepsIn, summarise } from "./summary.ts";
import { type Direction, type Outcome, turn } from "./undo.ts";
import { dispatchView, type Naming, runView } from "./view.ts";

/** A file's time can be this much earlier than the time written in it. */
const COARSEST_CLOCK_MS = 2000;

export interface ChangesParts {
  storage: string;
  store: RunStore;
  /** The workspace's folders. */
  folders: () => string[];
  /** Told of faults in work that nothing awaits. */
  report: (error: unknown) => void;
}

/** Records what runs change, publishes it to the store, and undoes, redoes, applies and discards it. */
export class Changes {
  readonly recording: Recording;
  readonly #parts: ChangesParts;
  readonly #isolation: Isolation;
  readonly #journals = new Map<string, Journal>();
  readonly #publishing = new KeyedTurns();
  #recovered: Promise<void> | undefined;

  readonly hooks = {
    beforeRun: (context) => {
      const owners = checkoutOwners(context.dispatch, context.run.id);
      if (owners.length === 0) return undefined;
      return this.journal(context.dispatch.id).then((journal) => this.#isolation.enter(context, owners, journal));
    },
    beforeWrite: (context, call) => this.#beforeWrite(context, call),
    afterWrite: async ({ dispatch, run }, { callId }) => {
      await this.recording.end(run.id, callId);
      void this.publish(dispatch.id);
    },
    afterRun: (context) => this.#afterRun(context),
    diff: async ({ dispatch }) => patchOf(await this.journal(dispatch.id), await this.naming()),
  } satisfies RunHooks;

  constructor(parts: ChangesParts) {
    this.#parts = parts;
    this.recording = new Recording(parts.storage, (dispatchId) => this.#read(dispatchId));
    this.#isolation = new Isolation(parts.storage, parts.folders);
    parts.store.subscribe(({ type }, dispatch) => {
      const journal = this.#journals.get(dispatch.id);
      if (!journal || (type !== "ended" && type !== "queued")) return;
      void this.publish(dispatch.id);
      if (isLive(dispatch)) return;
      const resumed = (): boolean => parts.store.live().some(({ id }) => id === dispatch.id);
      this.#isolation.dropUnused(journal, resumed).then(() => this.publish(dispatch.id), parts.report);
    });
  }

  /** As it is on disk now, with whatever a killed window had left to record. */
  async journal(dispatchId: string): Promise<Journal> {
    await this.#recover();
    return this.#read(dispatchId);
  }

  /** The dispatch that last changed anything, in any window. */
  async latest(): Promise<string | undefined> {
    await this.#recover();
    const { storage } = this.#parts;
    const ids = await namesIn(dispatchesFolder(storage));
    const written = await mapFiles(ids, async (id) => {
      const stats = await statOf(journalFile(storage, id));
      return stats ? [{ id, at: stats.mtimeMs }] : [];
    });
    let best: { id: string; at: number } | undefined;
    for (const { id, at } of written.flat().toSorted((a, b) => b.at - a.at)) {
      if (best && at + COARSEST_CLOCK_MS < best.at) break;
      const { changedAt } = await this.#read(id);
      if (changedAt > (best?.at ?? 0)) best = { id, at: changedAt };
    }
    return best?.id;
  }

  /** The steps of a scope that changed the workspace, undone or not. */
  async undoable(journal: Journal, scope: Scope): Promise<Step[]> {
    const changes = await summarise(journal, stepsIn(journal, scope));
    return changes.filter(({ file, home }) => file === home).flatMap(({ steps }) => steps);
  }

  async turn(journal: Journal, steps: readonly Step[], direction: Direction): Promise<Outcome> {
    const files = [...new Set(steps.map(({ file }) => file))];
    const outcome = await this.recording.asUser(files, async () => {
      await journal.refresh();
      return turn(journal, steps, direction);
    });
    await this.publish(journal.dispatchId);
    return outcome;
  }

  /** The checkout is removed once all of its work is in the workspace. `prepare` is told what will be read. */
  apply(
    id: string,
    { overwrite = [], prepare }: { overwrite?: string[]; prepare?: (files: string[]) => Promise<void> } = {},
  ): Promise<Applied> {
    return this.#withCheckout(id, async (checkout, journal) => {
      await prepare?.([checkout.root]);
      const work = await workIn(checkout, journal.blobs);
      const files = work.map(({ file }) => file);
      await prepare?.(files);
      const outcome = await this.recording.asUser(files, () => applyWork(journal, checkout, work, overwrite));
      const complete = outcome.conflicts.length + outcome.failures.length === 0 && !outcome.sideWork;
      if (complete) await closeCheckout(checkout, journal, "applied");
      return outcome;
    });
  }

  discard(id: string): Promise<void> {
    return this.#withCheckout(id, (checkout, journal) =>
      closeCheckout(checkout, journal, checkout.applied.length > 0 ? "applied" : "discarded"),
    );
  }

  /** Sends the store every card of a dispatch that differs from the one it has. Never rejects. */
  publish(dispatchId: string): Promise<void> {
    return this.#publishing.take(dispatchId, () => this.#publish(dispatchId)).catch(this.#parts.report);
  }

  async naming(): Promise<Naming> {
    const folders = await Promise.all(this.#parts.folders().map((folder) => realTarget(folder)));
    const nearestFirst = folders.toSorted((a, b) => b.length - a.length);
    return (file) => {
      const folder = nearestFirst.find((each) => contains(each, file));
      return folder === undefined ? withSlashes(file) : relativeName(folder, file);
    };
  }

  async #beforeWrite(context: RunContext, call: WritingCall): Promise<void> {
    const file = call.path === undefined ? undefined : await realTarget(call.path);
    const checkout = (await this.journal(context.dispatch.id)).checkoutAt(context.run.cwd);
    if (checkout) await this.#isolation.admit(checkout, file);
    await this.recording.begin(context, call.callId, file);
  }

  async #afterRun({ dispatch, run, canWrite }: RunContext): Promise<Report | undefined> {
    if (!canWrite) return undefined;
    await this.recording.release(run.id);
    const [journal, name] = await Promise.all([this.journal(dispatch.id), this.naming()]);
    const changes = await summarise(journal, stepsIn(journal, { runId: run.id }));
    await this.publish(dispatch.id);
    return { changes: [...new Set(changes.map(({ home }) => name(home)))] };
  }

  async #publish(dispatchId: string): Promise<void> {
    const { store } = this.#parts;
    const [journal, name] = await Promise.all([this.journal(dispatchId), this.naming()]);
    const dispatch = store.get(dispatchId);
    if (!dispatch) return;
    const ofRuns = dispatch.runs.map((run) => runView(journal, dispatch, run, name));
    for (const view of await Promise.all([...ofRuns, dispatchView(journal, dispatch, name)])) {
      const { runId } = view;
      const shown = (runId === undefined ? store.get(dispatchId) : findRun(store.get(dispatchId), runId))?.changes;
      const empty = view.total.files + view.files.length + view.notes.length === 0 && !view.checkout;
      if (shown ? JSON.stringify(shown) !== JSON.stringify(view) : !empty) {
        store.emit(dispatchId, { type: "changes", runId, view });
      }
    }
  }

  #withCheckout<T>(id: string, work: (checkout: Checkout, journal: Journal) => Promise<T>): Promise<T> {
    return this.#isolation.inTurn(id, async (checkout) => {
      if (!checkout) throw new SubagentError("invalid", "This checkout has already been applied or discarded.");
      const dispatch = this.#parts.store.get(checkout.dispatchId);
      if (dispatch && isLive(dispatch)) throw new SubagentError("refused", STILL_RUNNING);
      try {
        return await work(checkout, await this.journal(checkout.dispatchId));
      } finally {
        await this.publish(checkout.dispatchId);
      }
    });
  }

  async #read(dispatchId: string): Promise<Journal> {
    const { store, storage } = this.#parts;
    // A dispatch that has left the store may have been deleted.
    for (const id of this.#journals.keys()) if (!store.get(id)) this.#journals.delete(id);
    const journal = this.#journals.get(dispatchId) ?? new Journal(storage, dispatchId);
    this.#journals.set(dispatchId, journal);
    await journal.refresh();
    return journal;
  }

  #recover(): Promise<void> {
    return (this.#recovered ??= this.recording.recover().catch(this.#parts.report));
  }
}

export const STILL_RUNNING = "An agent is still at work here. Wait for it to end, or cancel it.";
