import { randomUUID } from "node:crypto";
import * as fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { ifMissing, namesIn } from "../system/files.ts";
import { isAlive } from "../system/processes.ts";
import { Blobs, versionSchema } from "./blobs.ts";
import { savedSnapshotSchema } from "./snapshot.ts";

const HEARTBEAT_MS = 2000;

const callSchema = z.object({
  dispatchId: z.string(),
  runId: z.string(),
  callId: z.string(),
  at: z.number(),
  /** The file of an `edit` or a `write`. */
  file: z.string().optional(),
  /** The working trees that any other tool is watched in. */
  roots: z.array(z.string()),
});
export type Call = z.infer<typeof callSchema>;

const pendingSchema = z.object({
  v: z.literal(1),
  calls: z.array(callSchema),
  edited: z.array(z.tuple([z.string(), versionSchema])),
  snapshots: z.array(savedSnapshotSchema),
});
export type Pending = z.infer<typeof pendingSchema>;

/** A window's folder for what it must remember while calls are open. The next window finishes them if this one dies. */
export class Scratch {
  readonly storage: string;
  readonly folder: string;
  readonly blobs: Blobs;
  readonly #file: string;
  #heartbeat: NodeJS.Timeout | undefined;

  constructor(storage: string) {
    this.storage = storage;
    this.folder = path.join(storage, "recording", `${process.pid}-${randomUUID()}`);
    this.blobs = new Blobs(path.join(this.folder, "blobs"));
    this.#file = path.join(this.folder, "pending.json");
  }

  /** Takes over the folders of dead windows, each with the last time that its window was seen alive. */
  static async *orphans(storage: string): AsyncGenerator<{ scratch: Scratch; pending?: Pending; aliveAt: number }> {
    const home = path.join(storage, "recording");
    for (const name of await namesIn(home)) {
      if (isAlive(Number.parseInt(name))) continue;
      const scratch = new Scratch(storage);
      // Of two windows, only one can rename it.
      const taken = await fs.rename(path.join(home, name), scratch.folder).then(() => true, ifMissing);
      if (!taken) continue;
      const stats = await fs.stat(scratch.#file).catch(ifMissing);
      const pending = stats && pendingSchema.parse(JSON.parse(await fs.readFile(scratch.#file, "utf8")));
      yield { scratch, pending, aliveAt: stats?.mtimeMs ?? 0 };
    }
  }

  async save(pending: Pending): Promise<void> {
    clearInterval(this.#heartbeat);
    if (pending.calls.length === 0) return fs.rm(this.#file, { force: true });
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await fs.writeFile(`${this.#file}.tmp`, JSON.stringify(pending));
    await fs.rename(`${this.#file}.tmp`, this.#file);
    const beat = (): void => void fs.utimes(this.#file, new Date(), new Date()).catch(() => undefined);
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  async remove(): Promise<void> {
    clearInterval(this.#heartbeat);
    await fs.rm(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
