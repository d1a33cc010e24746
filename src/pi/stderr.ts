import { stripVTControlCharacters } from "node:util";

const KEPT_CHARS = 16 * 1024;
const SHOWN_CHARS = 2000;
const SHOWN_LINE_CHARS = 500;
const INVALID_SETTINGS = /Invalid settings file (.*settings\.json): (.*)\n/g;

/** What pi has said on stderr, which is the only place where it reports trouble with its own files. */
export class Stderr {
  /** Why pi went without a settings file, by its path. */
  readonly invalidSettings = new Map<string, string>();
  #kept = "";

  add(chunk: string): void {
    const text = this.#kept + stripVTControlCharacters(chunk);
    for (const [, file = "", reason = ""] of text.matchAll(INVALID_SETTINGS)) this.invalidSettings.set(file, reason);
    this.#kept = text.slice(-KEPT_CHARS);
  }

  get summary(): string {
    return readable(this.#kept);
  }
}

/** The end of a text from stderr, less stack frames and the bulk of the minified source that Node prints above them. */
export function readable(text: string): string {
  const lines = text.split("\n").filter((line) => /\S/.test(line) && !/^\s+(at |\^)/.test(line));
  const shown = lines.map((line) => line.slice(0, SHOWN_LINE_CHARS));
  return shown.join("\n").slice(-SHOWN_CHARS);
}
