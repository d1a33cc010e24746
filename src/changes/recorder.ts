import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import path from "node:path";
import { messageOf } from "../protocol/errors.ts";
import { contains } from "../system/paths.ts";
import { mapFiles } from "./batches.ts";
import { same, statFile, type Version } from "./blobs.ts";
import { folderMadeSince } from "./disk.ts";
import type { Journal, Step } from "./journal.ts";
import type { Call, Pending, Scratch } from "./scratch.ts";
import { type Difference, Snapshot } from "./snapshot.ts";

/** How long pi may go on writing after its window died. */
const AFTERLIFE_MS = 15_000;
const SAVE_MS = 5000;

/**
 * Turns the start and end of tool calls into steps in journals. Whatever changed between two such moments belongs to the
 * calls that were open in between. Its methods must be called one at a time.
 */
export class Recorder {
  readonly #scratch: Scratch;
  readonly #journalOf: (dispatchId: string) => Promise<Journal>;
  #calls: Call[];
  /** The last known version of each file that has an `edit` or `write` open. */
  readonly #edited: Map<string, Version>;
  readonly #snapshots = new Map<string, Snapshot>();
  /** Files that the user is saving, with the time until which that is believed. */
  readonly #saving = new Map<string, number>();
  /** Set when finishing the calls of a dead window: what changed later is not theirs. */
  #diedAt: number | undefined;

  constructor(scratch: Scratch, journalOf: (dispatchId: string) => Promise<Journal>, pending?: Pending) {
    this.#scratch = scratch;
    this.#journalOf = journalOf;
    this.#calls = pending?.calls ?? [];
    this.#edited = new Map(pending?.edited);
    for (const saved of pending?.snapshots ?? []) {
      this.#snapshots.set(saved.root, new Snapshot(saved.root, scratch, saved));
    }
  }

  get calls(): readonly Call[] {
    return this.#calls;
  }

  /** Opens a call that writes `file`, or else anywhere in the working tree at `root`. */
  async begin(call: Call, place: { root: string; cwd: string } | undefined): Promise<void> {
    if (call.file !== undefined) {
      await this.#settleFile(call.file);
      if (!this.#edited.has(call.file)) this.#edited.set(call.file, await this.#scratch.blobs.capture(call.file));
    } else if (place) {
      await this.#watch(call, place.root);
      if (this.#snapshots.get(place.root)?.ignores(place.cwd)) {
        await this.#note([call], "git ignores this folder, so changes made through the shell are not recorded.");
      }
    }
    this.#calls.push(call);
    try {
      await this.#save();
    } catch (error) {
      this.#close(call);
      throw error;
    }
  }

  async end(runId: string, callId: string): Promise<void> {
    const call = this.#calls.find((open) => open.runId === runId && open.callId === callId);
    if (!call) return;
    try {
      if (call.file !== undefined) await this.#settleFile(call.file);
      for (const root of call.roots) await this.#settleTree(root);
    } finally {
      this.#close(call);
    }
    await this.#save();
  }

  /** Ends the calls that a dead window left open. */
  async recover(diedAt: number): Promise<void> {
    this.#diedAt = diedAt;
    for (const { runId, callId } of this.#calls) await this.end(runId, callId);
  }

  /** What is on disk until now may be an agent's; the next version of these files is the user's. */
  async beforeUserWrite(files: readonly string[]): Promise<void> {
    if (this.#calls.length === 0) return;
    for (const file of files) {
      await this.#settleFile(file);
      this.#saving.set(file, Date.now() + SAVE_MS);
    }
  }

  async afterUserWrite(files: readonly string[]): Promise<void> {
    for (const file of files) {
      this.#saving.delete(file);
      if (this.#edited.has(file) || this.#watching(file).length > 0) {
        this.#accept(file, await this.#scratch.blobs.capture(file));
      }
    }
    if (this.#calls.length > 0) await this.#save();
  }

  async #watch(call: Call, root: string): Promise<void> {
    const snapshot = this.#snapshots.get(root) ?? new Snapshot(root, this.#scratch);
    this.#snapshots.set(root, snapshot);
    try {
      await (this.#shellsIn(root).length > 0 ? this.#settleTree(root) : snapshot.reset());
    } catch (error) {
      return this.#note([call], `Some changes made through the shell are not recorded: ${messageOf(error)}`);
    }
    call.roots.push(root);
    for (const inner of snapshot.inner) if (existsSync(path.join(inner, ".git"))) await this.#watch(call, inner);
  }

  async #settleTree(root: string): Promise<void> {
    const shells = this.#shellsIn(root);
    try {
      const skip = (file: string): boolean => this.#edited.has(file) || (this.#saving.get(file) ?? 0) > Date.now();
      const { differences = [], unseen = [] } = (await this.#snapshots.get(root)?.advance(skip)) ?? {};
      await this.#record(differences, shells, true);
      for (const name of unseen.slice(0, 3)) await this.#note(shells, `Shell changes to ${name} are not recorded.`);
    } catch (error) {
      await this.#note(shells, `Some changes made through the shell are not recorded: ${messageOf(error)}`);
    }
  }

  async #settleFile(file: string): Promise<void> {
    const before = this.#edited.get(file);
    if (before === undefined) {
      for (const snapshot of this.#watching(file)) {
        await this.#record(await snapshot.advanceFile(file), this.#shellsIn(snapshot.root), true);
      }
      return;
    }
    const after = await this.#scratch.blobs.capture(file);
    const editors = this.#calls.filter((call) => call.file === file);
    if (!same(before, after)) await this.#record([{ file, before, after }], editors, this.#diedAt !== undefined);
    this.#accept(file, after);
  }

  #accept(file: string, version: Version): void {
    if (this.#edited.has(file)) this.#edited.set(file, version);
    for (const snapshot of this.#watching(file)) snapshot.accept(file, version);
  }

  async #record(differences: readonly Difference[], calls: readonly Call[], shell: boolean): Promise<void> {
    if (differences.length === 0) return;
    const [runId, ...others] = new Set(calls.map((call) => call.runId));
    const since = Math.min(...calls.map(({ at }) => at));
    for (const dispatchId of new Set(calls.map((call) => call.dispatchId))) {
      const journal = await this.#journalOf(dispatchId);
      const steps = await mapFiles(differences, async (difference): Promise<Step[]> => {
        const { file, before, after } = difference;
        if (this.#diedAt && ((await statFile(file))?.ctimeMs ?? 0) > this.#diedAt + AFTERLIFE_MS) return [];
        await Promise.all([before, after].map((version) => journal.blobs.adopt(this.#scratch.blobs, version)));
        const folder = before ? undefined : await folderMadeSince(file, since);
        const owner = others.length === 0 ? runId : undefined;
        return [{ type: "step", id: randomUUID(), at: Date.now(), runId: owner, ...difference, shell, folder }];
      });
      await journal.append(steps.flat());
    }
  }

  async #note(calls: readonly Call[], text: string): Promise<void> {
    for (const { dispatchId, runId } of calls) await (await this.#journalOf(dispatchId)).note(runId, text);
  }

  #shellsIn(root: string): Call[] {
    return this.#calls.filter(({ roots }) => roots.includes(root));
  }

  #watched(): Snapshot[] {
    return [...this.#snapshots.values()].filter(({ root }) => this.#shellsIn(root).length > 0);
  }

  #watching(file: string): Snapshot[] {
    return this.#watched().filter(({ root }) => contains(root, file));
  }

  #close(call: Call): void {
    this.#calls = this.#calls.filter((open) => open !== call);
    if (call.file !== undefined && !this.#calls.some(({ file }) => file === call.file)) this.#edited.delete(call.file);
  }

  #save(): Promise<void> {
    const snapshots = this.#watched().map((snapshot) => snapshot.toJSON());
    return this.#scratch.save({ v: 1, calls: this.#calls, edited: [...this.#edited], snapshots });
  }
}
