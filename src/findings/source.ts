import { readFileSync, statSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** From 1, and inclusive. */
export interface Lines {
  line: number;
  endLine?: number;
}

const MAX_SOURCE_BYTES = 4 * 1024 * 1024;
/** Of the occurrences on each side of a line, how many are looked at for one that is a whole line. */
const OCCURRENCES = 20;

/** Code is compared without white space, so that indentation and line endings do not matter. */
export function squeeze(code: string): string {
  return code.replace(/\s+/g, "");
}

/** The text of a file, for checking what a report says of it. */
export class Source {
  readonly text: string;
  #lines: string[] | undefined;
  #squeezed: { text: string; starts: number[] } | undefined;

  constructor(text: string) {
    this.text = text;
  }

  get lines(): string[] {
    if (!this.#lines) {
      this.#lines = this.text.split(this.text.includes("\r") ? /\r\n|\r|\n/ : "\n");
      if (this.#lines.length > 1 && this.#lines.at(-1) === "") this.#lines.pop();
    }
    return this.#lines;
  }

  get lineCount(): number {
    return this.lines.length;
  }

  occursOnce(needle: string): boolean {
    const { text } = this.#index();
    return text.indexOf(needle) === text.lastIndexOf(needle);
  }

  /** The occurrence of squeezed code in the given lines, or else the nearest, a whole line before part of one. */
  nearest(needle: string, line: number, endLine: number): Lines | undefined {
    const { text, starts } = this.#index();
    const [from = text.length, to = text.length] = [starts[line - 1], starts[endLine]];
    const after = text.indexOf(needle, Math.max(0, from - needle.length + 1));
    if (after !== -1 && after < to) return this.#linesAt(after, needle.length);

    const offsets: number[] = [];
    for (let at = after; at !== -1 && offsets.length < OCCURRENCES; at = text.indexOf(needle, at + 1)) offsets.push(at);
    for (let at = from, count = 0; at > 0 && count < OCCURRENCES; count++) {
      at = text.lastIndexOf(needle, at - 1);
      if (at !== -1) offsets.push(at);
    }
    const ranked = offsets.map((at) => {
      const lines = this.#linesAt(at, needle.length);
      const isWhole =
        starts[lines.line - 1] === at && (starts[lines.endLine ?? lines.line] ?? 0) - at - needle.length <= 1;
      return { lines, distance: Math.abs(lines.line - line) + (isWhole ? 0 : starts.length) };
    });
    return ranked.toSorted((a, b) => a.distance - b.distance)[0]?.lines;
  }

  #linesAt(offset: number, length: number): Lines {
    const [line, endLine] = [this.#lineAt(offset), this.#lineAt(offset + length - 1)];
    return { line, endLine: endLine > line ? endLine : undefined };
  }

  #lineAt(offset: number): number {
    const { starts } = this.#index();
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  #index(): { text: string; starts: number[] } {
    if (!this.#squeezed) {
      // One pass over the whole text costs a fraction of one for each line.
      const lines = this.lines
        .join("\n")
        .replace(/[^\S\n]+/g, "")
        .split("\n");
      const starts = [0];
      for (const line of lines) starts.push((starts.at(-1) ?? 0) + line.length);
      this.#squeezed = { text: lines.join(""), starts };
    }
    return this.#squeezed;
  }
}

export interface FileSource {
  source: Source;
  inode: number;
  /** When it was read. */
  at: number;
}

/** `missing` if there is no such file, and `unread` if it is too large or cannot be read. */
export type Found = FileSource | "missing" | "unread";

/** For paced work. On small files, the thread pool costs several times the read. */
export function readSourceNow(file: string): Found {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return "missing";
    if (stats.size > MAX_SOURCE_BYTES) return "unread";
    return { source: new Source(legacyHookDecode(readFileSync(file))), inode: stats.ino, at: Date.now() };
  } catch {
    return "unread";
  }
}

/** Lets other work go first, so that a loop over many files does not hold the event loop. */
export async function readSource(file: string): Promise<Found> {
  await setImmediate();
  return readSourceNow(file);
}
