import { appendFile, mkdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { SubagentError } from "../protocol/errors.ts";
import { readJsonLines } from "../system/json-lines.ts";
import { isWithin } from "../system/paths.ts";
import { dispatchFolder } from "../system/storage.ts";
import { Turns } from "../system/turns.ts";
import { Blobs, versionSchema } from "./blobs.ts";

const FORMAT = 1;

/** One change to one file, which is named by its real path. */
const stepSchema = z.object({
  type: z.literal("step"),
  id: z.string(),
  at: z.number(),
  /** Absent where it could belong to more than one run. */
  runId: z.string().optional(),
  file: z.string(),
  before: versionSchema,
  after: versionSchema,
  /** Seen during a shell command, so it may be someone else's. */
  shell: z.boolean(),
  /** The top folder that was created for it. */
  folder: z.string().optional(),
});
export type Step = z.infer<typeof stepSchema>;

/** An undo or a redo of some steps of one file, with what it did to the file. */
const turnSchema = z.object({
  type: z.enum(["undo", "redo"]),
  steps: z.array(z.string()),
  from: versionSchema,
  to: versionSchema,
});
type Turn = z.infer<typeof turnSchema>;

const checkoutEntrySchema = z.object({
  type: z.literal("checkout"),
  id: z.string(),
  /** The checkout's top folder, and the folder that it is a copy of. */
  root: z.string(),
  origin: z.string(),
  state: z.enum(["waiting", "applied", "discarded", "unused"]),
});
export type CheckoutEntry = z.infer<typeof checkoutEntrySchema>;

const entrySchema = z.discriminatedUnion("type", [
  stepSchema,
  turnSchema,
  checkoutEntrySchema,
  z.object({ type: z.literal("note"), at: z.number(), runId: z.string(), text: z.string() }),
]);
export type Entry = z.infer<typeof entrySchema>;

export function blobsOf(storage: string, dispatchId: string): Blobs {
  return new Blobs(path.join(path.dirname(journalFile(storage, dispatchId)), "blobs"));
}

export function journalFile(storage: string, dispatchId: string): string {
  return path.join(dispatchFolder(storage, dispatchId), "changes", "journal.jsonl");
}

/** What one dispatch changed. The file is only ever appended to, and may be by another window too. */
export class Journal {
  readonly dispatchId: string;
  readonly blobs: Blobs;
  readonly steps: Step[] = [];
  readonly checkouts = new Map<string, CheckoutEntry>();
  readonly notes = new Map<string, Set<string>>();
  /** By step: the last undo or redo. */
  readonly turns = new Map<string, Turn>();
  /** Steps whose last undo or redo in this window met a conflict. */
  readonly conflicts = new Set<string>();
  /** Steps made in a checkout that is gone. */
  readonly closed = new Map<string, CheckoutEntry["state"]>();
  /** When a run last changed something, or may have. */
  changedAt = 0;
  readonly #file: string;
  #offset = 0;
  readonly #turns = new Turns();

  constructor(storage: string, dispatchId: string) {
    this.dispatchId = dispatchId;
    this.#file = journalFile(storage, dispatchId);
    this.blobs = blobsOf(storage, dispatchId);
  }

  isUndone({ id }: Step): boolean {
    return this.turns.get(id)?.type === "undo";
  }

  /** The checkout that a file or folder is in. */
  checkoutAt(file: string): CheckoutEntry | undefined {
    return [...this.checkouts.values()].find(({ root }) => isWithin(root, file));
  }

  async append(entries: readonly Entry[]): Promise<void> {
    if (entries.length === 0) return;
    await mkdir(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    // The first line break ends whatever a killed writer left unfinished.
    await appendFile(this.#file, `\n${entries.map((entry) => JSON.stringify({ v: FORMAT, ...entry })).join("\n")}\n`);
    await this.refresh();
  }

  async note(runId: string, text: string): Promise<void> {
    if (!this.notes.get(runId)?.has(text)) await this.append([{ type: "note", at: Date.now(), runId, text }]);
  }

  /** Takes in what has been appended since the last call. */
  refresh(): Promise<void> {
    return this.#turns.take(() => this.#read());
  }

  async #read(): Promise<void> {
    this.#offset = await readJsonLines(this.#file, this.#offset, (value) => {
      const entry = toEntry(value);
      if (entry) this.#take(entry);
    });
  }

  #take(entry: Entry): void {
    if ("at" in entry) this.changedAt = Math.max(this.changedAt, entry.at);
    switch (entry.type) {
      case "step":
        this.steps.push(entry);
        break;
      case "undo":
      case "redo":
        for (const id of entry.steps) this.turns.set(id, entry);
        break;
      case "note":
        this.notes.set(entry.runId, (this.notes.get(entry.runId) ?? new Set<string>()).add(entry.text));
        break;
      case "checkout":
        this.checkouts.set(entry.id, entry);
        if (entry.state === "waiting") break;
        for (const { id, file } of this.steps) {
          if (!this.closed.has(id) && this.checkoutAt(file) === entry) this.closed.set(id, entry.state);
        }
    }
  }
}

function toEntry(value: unknown): Entry | undefined {
  if (((value as { v?: number } | null)?.v ?? 0) > FORMAT) {
    throw new SubagentError("unavailable", "A newer release recorded these changes. Update the extension to use them.");
  }
  return entrySchema.safeParse(value).data;
}
