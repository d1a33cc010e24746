/** Larger files are treated as binary: they are kept and restored whole, but not compared by line. */
export const MAX_TEXT_BYTES = 8 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 3000;

const MARKS = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff", none: "" } as const;
type Mark = keyof typeof MARKS;

/**
 * A file as lines and a style, so that a change of style does not touch every line. Lines hold one character for each
 * byte, which keeps any 8-bit encoding intact, and `joinLines` gives back exactly the bytes that were split.
 */
export interface Lines {
  lines: string[];
  mark: Mark;
  /** With mixed endings this is false, and each CR stays in its line. Undefined without any line break. */
  crlf: boolean | undefined;
  /** Whether the last line has no line break. */
  open: boolean;
}

/** Undefined for a binary file. */
export function splitLines(bytes: Buffer): Lines | undefined {
  if (bytes.length > MAX_TEXT_BYTES) return undefined;
  const start = bytes.toString("latin1", 0, 3);
  const mark = (Object.keys(MARKS) as Mark[]).find((name) => start.startsWith(MARKS[name])) ?? "none";
  let body = bytes.subarray(MARKS[mark].length);
  if (mark === "utf-16le" || mark === "utf-16be") {
    if (body.length % 2) return undefined;
    const text = (mark === "utf-16be" ? Buffer.from(body).swap16() : body).toString("utf16le");
    if (!text.isWellFormed()) return undefined;
    body = Buffer.from(text);
  }
  if (body.includes(0)) return undefined;
  const text = body.toString("latin1");
  const crlf = text.includes("\n") ? !/(?<!\r)\n/.test(text) : undefined;
  const lines = text.split(crlf ? "\r\n" : "\n");
  const open = lines.at(-1) !== "";
  if (!open) lines.pop();
  return { lines, mark, crlf, open };
}

export function joinLines({ lines, mark, crlf, open }: Lines): Buffer {
  let body = Buffer.from((open ? lines : [...lines, ""]).join(crlf ? "\r\n" : "\n"), "latin1");
  if (mark === "utf-16le" || mark === "utf-16be") body = Buffer.from(body.toString(), "utf16le");
  return Buffer.concat([Buffer.from(MARKS[mark], "latin1"), mark === "utf-16be" ? body.swap16() : body]);
}

/** The old lines from `start` up to `end` become `lines`. */
export interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

export async function hunksBetween(old: readonly string[], now: readonly string[]): Promise<Hunk[]> {
  const shorter = Math.min(old.length, now.length);
  let head = 0;
  while (head < shorter && old[head] === now[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
  const [from, to] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const whole = from.length + to.length > 0 ? [{ start: head, end: head + from.length, lines: to }] : [];
  if (from.length === 0 || to.length === 0 || from.length + to.length === 2) return whole;

  const { diffArrays } = await import("diff");
  const parts = await new Promise<{ added: boolean; removed: boolean; value: string[] }[] | undefined>((callback) => {
    diffArrays(from, to, { timeout: DIFF_TIMEOUT_MS, callback });
  });
  // One coarse hunk can only cause a conflict, never a wrong merge.
  if (!parts) return whole;
  const hunks: Hunk[] = [];
  let at = head;
  for (const { added, removed, value } of parts) {
    if (added || removed) {
      let hunk = hunks.at(-1);
      if (hunk?.end !== at) hunks.push((hunk = { start: at, end: at, lines: [] }));
      if (added) hunk.lines = hunk.lines.concat(value);
      else hunk.end += value.length;
    }
    if (!added) at += value.length;
  }
  return hunks;
}
