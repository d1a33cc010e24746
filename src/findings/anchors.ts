import type { Lines } from "./source.ts";

/** A hash of each line of a file, ignoring white space. It holds no text. A blank line is 0. */
export type Fingerprint = Uint32Array;

/** A line this long is taken to be the same code wherever it turns up alone. It is marked in the hash's low bit. */
const DISTINCTIVE = 16;

export function fingerprint(lines: readonly string[]): Fingerprint {
  const hashes = new Uint32Array(lines.length);
  lines.forEach((line, index) => {
    let [hash, length] = [0x811c9dc5, 0];
    for (let at = 0; at < line.length; at++) {
      const code = line.charCodeAt(at);
      if (code <= 32) continue;
      hash = Math.imul(hash ^ code, 0x01000193);
      length++;
    }
    if (length > 0) hashes[index] = ((hash ^ (hash >>> 15)) << 1) | Number(length >= DISTINCTIVE);
  });
  return hashes;
}

export function encodeFingerprint({ buffer, byteOffset, byteLength }: Fingerprint): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString("base64");
}

export function decodeFingerprint(text: string): Fingerprint {
  const bytes = Uint8Array.from(Buffer.from(text, "base64"));
  return new Uint32Array(bytes.buffer, 0, bytes.length >> 2);
}

/** The share of a file's distinct lines that another file has too. */
export function resemblance(before: Fingerprint, after: Fingerprint): number {
  const [old, now] = [new Set(before), new Set(after)];
  old.delete(0);
  return [...old].filter((hash) => now.has(hash)).length / Math.max(1, old.size);
}

/** One version of a file without its blank lines, which say nothing of where code is. Lines go by their index here. */
class Version {
  readonly hashes: number[] = [];
  readonly lines: number[] = [];
  readonly #places = new Map<number | undefined, number[]>();

  constructor(print: Fingerprint) {
    print.forEach((hash, index) => {
      if (hash === 0) return;
      const places = this.#places.get(hash);
      if (places) places.push(this.hashes.length);
      else this.#places.set(hash, [this.hashes.length]);
      this.hashes.push(hash);
      this.lines.push(index + 1);
    });
  }

  placesOf(hash: number | undefined): readonly number[] {
    return this.#places.get(hash) ?? [];
  }

  /** Where a line is in the other version, if each has it just once. */
  uniqueIn(other: Version, at: number): number | undefined {
    const [own, theirs] = [this.placesOf(this.hashes[at]), other.placesOf(this.hashes[at])];
    return own.length === 1 && theirs.length === 1 ? theirs[0] : undefined;
  }

  /** The nearest pin above or below a line, in this version and the other. The file's two ends count as pins. */
  pin(other: Version, from: number, step: Step): Pin {
    for (let at = from + step; at >= 0 && at < this.hashes.length; at += step) {
      const there = this.uniqueIn(other, at);
      if (there !== undefined) return [at, there];
    }
    return step === DOWN ? [this.hashes.length, other.hashes.length] : [-1, -1];
  }

  /** The copies of a line between a pin and the next. */
  under(other: Version, pin: number, hash: number): number[] {
    const [end] = this.pin(other, pin, DOWN);
    return this.placesOf(hash).filter((at) => at > pin && at < end);
  }

  /** Where a line is in the other version, if nothing has changed between it and the pin above or below. */
  reading(other: Version, at: number, step: Step): number | undefined {
    const [here, there] = this.pin(other, at, step);
    for (let each = at; each !== here; each += step) {
      if (this.hashes[each] !== other.hashes[there + each - here]) return undefined;
    }
    return there + at - here;
  }
}

const [UP, DOWN] = [-1, 1] as const;
type Step = typeof UP | typeof DOWN;

/** A line's index in the old version and in the new. */
type Pin = [old: number, now: number];

/**
 * Maps lines from one version of a file to another. Lines that occur once in both are pins; any other line is placed by
 * the pins around it. Where two readings are possible there is no answer, so that an anchor never lands on other code.
 */
export class LineMap {
  readonly #old: Version;
  readonly #now: Version;
  readonly #sizes: [number, number];

  constructor(before: Fingerprint, after: Fingerprint) {
    this.#old = new Version(before);
    this.#now = new Version(after);
    this.#sizes = [before.length, after.length];
  }

  /** Where these lines are now. Undefined once more than half of their code is gone. */
  follow({ line, endLine = line }: Lines): Lines | undefined {
    const { lines } = this.#old;
    const first = lines.findIndex((each) => each >= line);
    const count = first === -1 ? 0 : lines.findLastIndex((each) => each <= endLine) - first + 1;
    if (count <= 0) return this.#followBlank(line, endLine, first === -1 ? lines.length - 1 : first);

    // Of a long range, the ends tell enough.
    const offsets = Array.from({ length: Math.min(count, 40) }, (_, at) =>
      at < 20 || count <= 40 ? at : count - 40 + at,
    );
    const parts: Pin[][] = [];
    for (const offset of offsets) {
      const now = this.#place(first + offset);
      const [, last = -1] = parts.at(-1)?.at(-1) ?? [];
      if (now === undefined || now <= last) continue;
      // A line that has moved past other code must not stretch the range over that.
      if (last === -1 || this.#holdsOtherCode(last, now, first, first + count)) parts.push([]);
      parts.at(-1)?.push([first + offset, now]);
    }
    const [kept = []] = parts.toSorted((a, b) => b.length - a.length);
    const [top, bottom] = [kept[0], kept.at(-1)];
    if (!top || !bottom || kept.length * 2 < offsets.length) return undefined;
    const isSame = kept.length === offsets.length && this.#shift(top) === this.#shift(bottom);
    const start = isSame ? Math.max(1, line + this.#shift(top)) : (this.#now.lines[top[1]] ?? 1);
    const end = isSame ? endLine + this.#shift(top) : (this.#now.lines[bottom[1]] ?? start);
    return { line: start, endLine: end > start ? end : undefined };
  }

  /** The line nearest to where code used to be. */
  vicinity(line: number): number {
    const above = this.#old.pin(this.#now, this.#old.lines.findLastIndex((each) => each < line) + 1, UP);
    const below = this.#now.lines[this.#old.pin(this.#now, above[0], DOWN)[1]] ?? this.#sizes[1];
    return Math.max(1, Math.min(line + this.#shift(above), Math.max(below, this.#now.lines[above[1]] ?? 1)));
  }

  /** Blank lines, and lines past the end, keep their distance from the code next to them. */
  #followBlank(line: number, endLine: number, neighbour: number): Lines | undefined {
    const now = neighbour < 0 ? neighbour : this.#place(neighbour);
    if (now === undefined) return line > this.#sizes[0] ? { line } : undefined;
    const shift = this.#shift([neighbour, now]);
    return { line: Math.max(1, line + shift), endLine: endLine > line ? endLine + shift : undefined };
  }

  /** Whether a line between two of the new version stood outside a range of the old. */
  #holdsOtherCode(above: number, below: number, start: number, end: number): boolean {
    for (let at = above + 1; at < below; at++) {
      const old = this.#now.uniqueIn(this.#old, at);
      if (old !== undefined && (old < start || old >= end)) return true;
    }
    return false;
  }

  #shift([old, now]: Pin): number {
    return (this.#now.lines[now] ?? 0) - (this.#old.lines[old] ?? 0);
  }

  #place(at: number): number | undefined {
    const [old, now] = [this.#old, this.#now];
    const hash = old.hashes[at] ?? 0;
    const alone = old.uniqueIn(now, at);
    if (alone !== undefined && hash & 1) return alone;
    const [fromAbove, fromBelow] = [old.reading(now, at, UP), old.reading(now, at, DOWN)];
    if (fromAbove !== undefined && fromAbove === fromBelow) return fromAbove;

    // Between two pins that are still neighbours, look-alikes can be counted off, unless their number has changed.
    const [above, below] = [old.pin(now, at, UP), old.pin(now, at, DOWN)];
    const twins = old.placesOf(hash).filter((each) => each > above[0] && each < below[0]);
    const copies = now.placesOf(hash).filter((each) => each > above[1] && each < below[1]);
    const next = (from: number): number => now.pin(old, from, DOWN)[0];
    const areNeighbours = next(next(above[1]) === alone ? alone : above[1]) === below[1];
    if (areNeighbours && twins.length === copies.length) return copies[twins.indexOf(at)];

    // Code goes with what heads it, so a reading from above wins, unless a look-alike has gone and this may be the one.
    const isContested = (there: number, step: Step): boolean => (now.reading(old, there, step) ?? at) !== at;
    const hasFewer = now.placesOf(hash).length < old.placesOf(hash).length;
    if (fromAbove !== undefined) return hasFewer && isContested(fromAbove, DOWN) ? undefined : fromAbove;
    if (fromBelow === undefined || isContested(fromBelow, UP) || (hasFewer && twins.length > 1)) return undefined;

    // From below alone, the line must not have stayed under its own head, nor be one that another head has brought.
    const [, head] = now.pin(old, fromBelow, UP);
    const stayed = now.under(old, above[1], hash).filter((each) => each !== fromBelow).length >= twins.length;
    return stayed || (head !== above[0] && old.under(now, head, hash).length > 0) ? undefined : fromBelow;
  }
}
