import type { Stats } from "node:fs";
import { namesIn, statOf } from "../system/files.ts";
import { readJsonLines } from "../system/json-lines.ts";
import { JOURNAL_SUFFIX, journalFile, journalsFolder } from "../system/storage.ts";
import { Turns } from "../system/turns.ts";
import { Book, type Entry } from "./book.ts";
import { readDigest, writeDigest } from "./digest.ts";
import { journalRecordSchema } from "./journal-format.ts";
import { hasExited, hasFallenSilent } from "./windows.ts";

/** The digest is saved again once this much of the journals is not in it. */
const DIGEST_LAG_BYTES = 256 * 1024;
const STATS_AT_ONCE = 64;

/** What one window counted. */
export interface Sheet {
  windowId: string;
  /** The workspace's name. */
  workspace: string;
  entries: readonly Entry[];
}

/** All the journals of one workspace. */
export interface Account {
  sheets: Sheet[];
  /** Nothing up to this moment counts. 0 if there was no reset. */
  resetAt: number;
}

/** Follows the journals of one workspace, reading only what has been added since it last looked. */
export class JournalReader {
  readonly #storage: string;
  readonly #ownWindowId: string;
  #books: Map<string, Book> | undefined;
  /** Windows whose process had exited before their journal was last read, so that it cannot grow. */
  readonly #finished = new Set<string>();
  readonly #gone = new Set<string>();
  #account: Account | undefined;
  #undigestedBytes = 0;
  readonly #turns = new Turns();

  constructor(storage: string, ownWindowId: string) {
    this.#storage = storage;
    this.#ownWindowId = ownWindowId;
  }

  /** The same object as last time, if nothing has changed. */
  read(): Promise<Account> {
    return this.#turns.take(() => this.#read());
  }

  /** Saves the digest if it lags. A failure costs only time, as the journals hold everything. */
  async digest(): Promise<void> {
    await this.#turns.take(() => undefined);
    if (!this.#books || this.#undigestedBytes < DIGEST_LAG_BYTES) return;
    this.#undigestedBytes = 0;
    await writeDigest(this.#storage, this.#books).catch(() => {});
  }

  async #read(): Promise<Account> {
    const firstLook = !this.#books;
    const books = (this.#books ??= await readDigest(this.#storage));
    const names = (await namesIn(journalsFolder(this.#storage))).filter((name) => name.endsWith(JOURNAL_SUFFIX));
    const ids = new Set(names.map((name) => name.slice(0, -JOURNAL_SUFFIX.length)));
    for (const id of books.keys()) {
      if (ids.has(id)) continue;
      books.delete(id);
      this.#finished.delete(id);
      this.#account = undefined;
    }

    const unread = [...ids].filter((id) => !this.#finished.has(id));
    while (unread.length > 0) {
      const batch = unread.splice(0, STATS_AT_ONCE);
      // This only saves later looks, so the first, which someone is waiting for, goes without.
      const exited = firstLook ? [] : batch.filter((id) => hasExited(books.get(id)?.window));
      const files = await Promise.all(batch.map((id) => statOf(journalFile(this.#storage, id))));
      for (const [index, id] of batch.entries()) await this.#catchUp(books, id, files[index]);
      for (const id of exited) this.#finished.add(id);
    }
    return (this.#account ??= await this.#settle(books));
  }

  async #catchUp(books: Map<string, Book>, id: string, file: Stats | undefined): Promise<void> {
    if (!file?.isFile()) return;
    let book = books.get(id);
    if (!book || file.size < book.bytes) {
      books.set(id, (book = new Book()));
      this.#account = undefined;
    }
    if (file.size > book.bytes) await this.#fold(books, id, book);

    const gone =
      id !== this.#ownWindowId && book.hasRunning && (hasExited(book.window) || hasFallenSilent(file.mtimeMs));
    if (gone !== this.#gone.has(id)) this.#account = undefined;
    if (gone) this.#gone.add(id);
    else this.#gone.delete(id);
  }

  async #fold(books: Map<string, Book>, id: string, book: Book): Promise<void> {
    const start = book.bytes;
    // Out of the map meanwhile: a book that is half read must never be saved, or be read on from its old offset.
    books.delete(id);
    book.bytes = await readJsonLines(journalFile(this.#storage, id), start, (value) => {
      const record = journalRecordSchema.safeParse(value).data;
      if (record) book.add(record);
    });
    books.set(id, book);
    this.#undigestedBytes += book.bytes - start;
    if (book.bytes > start) this.#account = undefined;
  }

  async #settle(books: Map<string, Book>): Promise<Account> {
    const resetAt = [...books.values()].reduce((latest, book) => Math.max(latest, book.resetAt), 0);
    for (const [id, book] of Array.from(books)) {
      if (book.cut === resetAt) continue;
      book.cut = resetAt;
      if (book.straddles(resetAt)) await this.#fold(books, id, Object.assign(new Book(), { cut: resetAt }));
    }
    const sheets = Array.from(books, ([windowId, book]) => ({
      windowId,
      workspace: book.window?.workspace ?? "",
      entries: this.#gone.has(windowId) ? book.abandoned() : [...book.entries],
    }));
    return { sheets, resetAt };
  }
}
