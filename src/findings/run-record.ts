import { hash } from "node:crypto";
import { appendFile, mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { type FindingsView, findingsViewSchema } from "../protocol/findings.ts";
import { parseJson } from "../protocol/json.ts";
import { type Link, linkSchema, type Target } from "../protocol/links.ts";
import { Turns } from "../system/turns.ts";
import { type Snapshot, snapshotSchema } from "./snapshot.ts";

/** A text is known by its opening, since a surface may show only the start of a long one. */
const OPENING = 10_000;

const version = z.literal(1);
const entrySchema = z.discriminatedUnion("type", [
  z.object({
    version,
    type: z.literal("text"),
    key: z.string(),
    length: z.number(),
    links: z.array(linkSchema),
    snapshots: z.record(z.string(), snapshotSchema),
  }),
  z.object({ version, type: z.literal("left-out"), leftOut: findingsViewSchema.omit({ rows: true }).partial() }),
]);
type Entry = z.infer<typeof entrySchema>;
type LeftOut = Omit<FindingsView, "rows">;

function keyOf(text: string): string {
  return hash("sha256", text.slice(0, OPENING), "base64url");
}

/** What a run's links meant when it wrote them, and what its review left out. One append-only file for each run. */
export class RunRecord {
  readonly #file: string;
  readonly #entries: Entry[];
  readonly #turns = new Turns();

  private constructor(file: string, entries: Entry[]) {
    this.#file = file;
    this.#entries = entries;
  }

  /** A line that cannot be read costs only itself. */
  static async open(file: string): Promise<RunRecord> {
    const lines = (await readFile(file, "utf8").catch(() => "")).split("\n");
    const entries = lines.flatMap((line) => entrySchema.safeParse(parseJson(line)).data ?? []);
    return new RunRecord(file, entries);
  }

  get leftOut(): LeftOut {
    const parts = this.#entries.flatMap((entry) => (entry.type === "left-out" ? [entry.leftOut] : []));
    return parts.reduce<LeftOut>((all, part) => ({ ...all, ...part }), { skipped: [], unlisted: 0 });
  }

  linksOf(text: string): Link[] | undefined {
    const key = keyOf(text);
    const entry = this.#entries.findLast(
      (each) => each.type === "text" && each.key === key && each.length >= text.length,
    );
    return entry?.type === "text" ? entry.links.filter(({ end }) => end <= text.length) : undefined;
  }

  /** The version of a file that a target's lines count in. `counts` is false if no text of the run named those lines. */
  snapshotFor(file: string, { line }: Pick<Target, "line">): { snapshot: Snapshot; counts: boolean } | undefined {
    const texts = this.#entries.flatMap((entry) => (entry.type === "text" && entry.snapshots[file] ? [entry] : []));
    const naming = texts.findLast(({ links }) => links.some((link) => link.line === line && link.files.includes(file)));
    const snapshot = (naming ?? texts.at(-1))?.snapshots[file];
    return snapshot && { snapshot, counts: naming !== undefined };
  }

  addText(text: string, links: Link[], snapshots: Record<string, Snapshot>): Promise<void> {
    return this.#add({ version: 1, type: "text", key: keyOf(text), length: text.length, links, snapshots });
  }

  addLeftOut(leftOut: Partial<LeftOut>): Promise<void> {
    return this.#add({ version: 1, type: "left-out", leftOut });
  }

  #add(entry: Entry): Promise<void> {
    this.#entries.push(entry);
    return this.#turns.take(async () => {
      await mkdir(dirname(this.#file), { recursive: true });
      await appendFile(this.#file, `\n${JSON.stringify(entry)}`);
    });
  }
}
