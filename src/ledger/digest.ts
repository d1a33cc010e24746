import { setImmediate } from "node:timers/promises";
import * as z from "zod";
import { jsonLine, readJsonLines } from "../system/json-lines.ts";
import { digestFile } from "../system/storage.ts";
import { Book } from "./book.ts";
import { pack, packSchema, unpack } from "./packing.ts";
import { windowSchema } from "./windows.ts";

const DIGEST_VERSION = 1;
const ENTRIES_IN_A_PACK = 500;

/** Heads the packs of one journal. */
const headSchema = z.object({
  v: z.literal(DIGEST_VERSION),
  journal: z.string(),
  bytes: z.int().nonnegative(),
  entries: z.int(),
  resetAt: z.number(),
  window: windowSchema.optional(),
});
const lineSchema = z.object({ head: headSchema.optional(), pack: packSchema.optional() });

/** The books as some window last saved them, by window id. This is only a cache: one that is not whole is left out. */
export async function readDigest(storage: string): Promise<Map<string, Book>> {
  const sections: { head: z.infer<typeof headSchema>; book: Book }[] = [];
  await readJsonLines(digestFile(storage), 0, (value) => {
    const line = lineSchema.safeParse(value).data;
    if (line?.head) sections.push({ head: line.head, book: new Book() });
    const book = sections.at(-1)?.book;
    if (book && line?.pack) for (const entry of unpack(line.pack)) book.put(entry);
  }).catch(() => {});

  const books = new Map<string, Book>();
  for (const { head, book } of sections) {
    const { bytes, resetAt, window } = head;
    if (book.entries.length === head.entries) books.set(head.journal, Object.assign(book, { bytes, resetAt, window }));
  }
  return books;
}

export async function writeDigest(storage: string, books: ReadonlyMap<string, Book>): Promise<void> {
  // A copy, as the books may grow while this is written.
  const sections = Array.from(books, ([journal, { bytes, resetAt, window, entries }]) => ({
    head: { v: DIGEST_VERSION, journal, bytes, entries: entries.length, resetAt, window },
    entries: [...entries],
  }));
  const lines: Buffer[] = [];
  for (const { head, entries } of sections) {
    lines.push(Buffer.from(jsonLine({ head })));
    for (let start = 0; start < entries.length; start += ENTRIES_IN_A_PACK) {
      lines.push(Buffer.from(jsonLine({ pack: pack(entries.slice(start, start + ENTRIES_IN_A_PACK)) })));
      await setImmediate();
    }
  }
  const { writeFile } = await import("atomically");
  await writeFile(digestFile(storage), Buffer.concat(lines), { fsync: false });
}
