import { dirname, join } from "node:path";
import type { Filter } from "../protocol/ledger.ts";
import { namesIn } from "../system/files.ts";
import { Book } from "./book.ts";
import type { JournalRecord } from "./journal-format.ts";
import { type Account, JournalReader } from "./journal-reader.ts";
import type { WindowInfo } from "./windows.ts";

/** The journals of this workspace and, when asked for, of the others, whose folders are beside its own. */
export class Accounts {
  readonly #storage: string;
  readonly #window: WindowInfo;
  readonly #readers = new Map<string, JournalReader>();

  constructor(storage: string, window: WindowInfo) {
    this.#storage = storage;
    this.#window = window;
  }

  /** This workspace's comes first. It includes `unwritten()`, so that a full disk does not hide this window's spend. */
  async read(scope: Filter["scope"], unwritten: () => readonly JournalRecord[]): Promise<Account[]> {
    const parent = dirname(this.#storage);
    const folders = scope === "workspace" ? [] : (await namesIn(parent)).map((name) => join(parent, name));
    const others: Account[] = [];
    for (const folder of folders) if (folder !== this.#storage) others.push(await this.#reader(folder).read());
    const own = await this.#reader(this.#storage).read();
    return [this.#withRecords(own, unwritten()), ...others];
  }

  async digest(): Promise<void> {
    for (const reader of this.#readers.values()) await reader.digest();
  }

  /** Frees the memory of all that was read. */
  release(): void {
    this.#readers.clear();
  }

  #reader(folder: string): JournalReader {
    const reader = this.#readers.get(folder) ?? new JournalReader(folder, this.#window.id);
    this.#readers.set(folder, reader);
    return reader;
  }

  #withRecords(account: Account, records: readonly JournalRecord[]): Account {
    if (records.length === 0) return account;
    const book = Object.assign(new Book(), { cut: account.resetAt });
    for (const record of records) book.add(record);
    const sheet = { windowId: this.#window.id, workspace: this.#window.workspace, entries: book.entries };
    return { sheets: [...account.sheets, sheet], resetAt: Math.max(account.resetAt, book.resetAt) };
  }
}
