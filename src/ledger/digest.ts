import * as z from "zod";
import { Book, entrySchema } from "./book.ts";
import { jsonLine, readJsonLines } from "./files.ts";
import { digestFile } from "./layout.ts";
import { forEachSliced } from "./slices.ts";
import { windowSchema } from "./windows.ts";

const DIGEST_VERSION = 1;
const LINES_IN_A_BUFFER = 500;

/** Heads the entries of one journal. */
const headSchema = z.object({
  digest: z.literal(DIGEST_VERSION),
  journal: z.string(),
  bytes: z.int().nonnegative(),
  entries: z.int(),
  resetAt: z.number(),
  window: windowSchema.optional(),
});

/** The books as some window last saved them, by window id. This is only a cache: one that is not whole is left out. */
export async function readDigest(storage: string): Promise<Map<string, Book>> {
  const sections: { head: z.infer<typeof headSchema>; book: Book }[] = [];
  await readJsonLines(digestFile(storage), 0, (value) => {
    const entry = entrySchema.safeParse(value).data;
    if (entry) return sections.at(-1)?.book.put(entry);
    const head = headSchema.safeParse(value).data;
    if (head) sections.push({ head, book: new Book() });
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
  const sections = Array.from(books, ([journal, { bytes, resetAt, window, entries }]) => {
    const head = { digest: DIGEST_VERSION, journal, bytes, entries: entries.length, resetAt, window };
    return ([head] as object[]).concat(entries);
  });
  function* values(): Generator<object> {
    for (const section of sections) yield* section;
  }
  const buffers: Buffer[] = [];
  const lines: string[] = [];
  const pack = (): number => buffers.push(Buffer.from(lines.splice(0).join("")));
  await forEachSliced(values(), (value) => lines.push(jsonLine(value)) >= LINES_IN_A_BUFFER && pack());
  pack();
  const { writeFile } = await import("atomically");
  await writeFile(digestFile(storage), Buffer.concat(buffers), { fsync: false });
}
