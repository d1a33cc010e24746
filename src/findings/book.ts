import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod";
import { parseJson } from "../protocol/json.ts";
import { Turns } from "../system/turns.ts";
import { type Finding, findingSchema } from "./finding.ts";
import { type Snapshot, snapshotSchema } from "./snapshot.ts";

const VERSION = 1;

/** Findings of one file share a snapshot, so each is stored once and named by its index. */
const storedFindingSchema = findingSchema.extend({ snapshot: z.number().optional() });
const fileSchema = z.object({
  version: z.number(),
  snapshots: z.array(snapshotSchema).catch([]),
  findings: z.array(z.unknown()).catch([]),
});

/** A workspace's findings, kept in one file that several windows may share. */
export class Book {
  readonly #file: string;
  readonly #isStored: (dispatchId: string) => boolean;
  readonly #findings = new Map<string, Finding>();
  readonly #turns = new Turns();

  /** A finding lasts as long as one of the dispatches that reported it `isStored`. */
  constructor(storage: string, isStored: (dispatchId: string) => boolean) {
    this.#file = join(storage, "findings.json");
    this.#isStored = isStored;
  }

  get isEmpty(): boolean {
    return this.#findings.size === 0;
  }

  all(): Finding[] {
    return [...this.#findings.values()];
  }

  get(id: string): Finding | undefined {
    return this.#findings.get(id);
  }

  add(findings: readonly Finding[]): void {
    for (const finding of findings) this.#findings.set(finding.id, finding);
  }

  /** Takes in what other windows have stored, and stores what they lack. Resolves to the findings taken in. */
  sync(): Promise<Finding[]> {
    return this.#turns.take(() => this.#exchange());
  }

  async #exchange(): Promise<Finding[]> {
    const text = existsSync(this.#file) ? await readFile(this.#file, "utf8") : undefined;
    const stored = text === undefined ? undefined : fileSchema.safeParse(parseJson(text)).data;
    if (text !== undefined && !stored) await rename(this.#file, `${this.#file}.unreadable`);
    if (stored && stored.version > VERSION)
      throw new Error(`${this.#file} was written by a later release, and is left as it is.`);

    const taken = (stored?.findings ?? []).flatMap((raw) => {
      const { data } = storedFindingSchema.safeParse(raw);
      const own = data && this.#findings.get(data.id);
      if (!data || (own && own.changedAt >= data.changedAt)) return [];
      return [
        Object.assign(own ?? {}, { line: undefined, endLine: undefined }, data, {
          snapshot: stored?.snapshots[data.snapshot ?? -1],
        }),
      ];
    });
    this.add(taken);
    this.#dropDeleted();

    const now = this.#serialise();
    if (now !== text && (text !== undefined || this.#findings.size > 0)) {
      const { writeFile } = await import("atomically");
      await writeFile(this.#file, now);
    }
    return taken.filter(({ id }) => this.#findings.has(id));
  }

  #dropDeleted(): void {
    const ids = new Set(this.all().flatMap(({ reports }) => reports.map(({ dispatchId }) => dispatchId)));
    const stored = new Set([...ids].filter(this.#isStored));
    for (const finding of this.all()) {
      finding.reports = finding.reports.filter(({ dispatchId }) => stored.has(dispatchId));
      finding.questions = finding.questions.filter(({ dispatchId }) => stored.has(dispatchId));
      if (finding.reports.every(({ news }) => news === "unreported")) this.#findings.delete(finding.id);
    }
  }

  #serialise(): string {
    const snapshots = new Map<Snapshot, number>();
    const findings = this.all().map(({ snapshot, ...finding }) => {
      if (snapshot && !snapshots.has(snapshot)) snapshots.set(snapshot, snapshots.size);
      return { ...finding, snapshot: snapshot && snapshots.get(snapshot) };
    });
    return JSON.stringify({ version: VERSION, snapshots: [...snapshots.keys()], findings });
  }
}
