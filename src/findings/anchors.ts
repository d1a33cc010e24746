import type { Lines } from "./source.ts";

/** A hash of each line of a file, ignoring white space. It holds no text. A blank line is 0. */
export type Fingerprint = Uint32Array;

/** A line this long is taken to be the same code wherever it turns up alone. It is marked in the hash's low bit. */
const DISTINCTIVE = 16;
const TWICE = -1;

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

/** One version of a file without its blank lines, which say nothing of where code is. */
class Version {
  readonly hashes: number[] = [];
  readonly lines: number[] = [];
  /** Where each hash is, or `TWICE`. */
  readonly places = new Map<number, number>();

  constructor(print: Fingerprint) {
    print.forEach((hash, index) => {
      if (hash === 0) return;
      this.places.set(hash, this.places.has(hash) ? TWICE : this.hashes.length);
      this.hashes.push(hash);
      this.lines.push(index + 1);
    });
  }

  between(hash: number | undefined, above: number, below: number): number[] {
    const found: number[] = [];
    for (let at = above + 1; at < below; at++) if (this.hashes[at] === hash) found.push(at);
    return found;
  }
}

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
    const kept: Pin[] = [];
    for (const offset of offsets) {
      const now = this.#place(first + offset);
      if (now !== undefined && now > (kept.at(-1)?.[1] ?? -1)) kept.push([first + offset, now]);
    }
    const [top, bottom] = [kept[0], kept.at(-1)];
    if (!top || !bottom || kept.length * 2 < offsets.length) return undefined;
    const isSame = kept.length === offsets.length && this.#shift(top) === this.#shift(bottom);
    const start = isSame ? Math.max(1, line + this.#shift(top)) : (this.#now.lines[top[1]] ?? 1);
    const end = isSame ? endLine + this.#shift(top) : (this.#now.lines[bottom[1]] ?? start);
    return { line: start, endLine: end > start ? end : undefined };
  }

  /** The line nearest to where code used to be. */
  vicinity(line: number): number {
    const above = this.#pin(this.#old.lines.findLastIndex((each) => each < line) + 1, -1);
    const below = this.#now.lines[this.#pin(above[0], 1)[1]] ?? this.#sizes[1];
    return Math.max(1, Math.min(line + this.#shift(above), Math.max(below, this.#now.lines[above[1]] ?? 1)));
  }

  /** Blank lines, and lines past the end, keep their distance from the code next to them. */
  #followBlank(line: number, endLine: number, neighbour: number): Lines | undefined {
    const now = neighbour < 0 ? neighbour : this.#place(neighbour);
    if (now === undefined) return line > this.#sizes[0] ? { line } : undefined;
    const shift = this.#shift([neighbour, now]);
    return { line: Math.max(1, line + shift), endLine: endLine > line ? endLine + shift : undefined };
  }

  #shift([old, now]: Pin): number {
    return (this.#now.lines[now] ?? 0) - (this.#old.lines[old] ?? 0);
  }

  #unique(old: number): number | undefined {
    const hash = this.#old.hashes[old] ?? 0;
    const now = this.#now.places.get(hash);
    return this.#old.places.get(hash) === TWICE || now === TWICE ? undefined : now;
  }

  /** The nearest pin above or below a line. The file's two ends count as pins. */
  #pin(from: number, step: 1 | -1): Pin {
    const count = this.#old.hashes.length;
    for (let old = from + step; old >= 0 && old < count; old += step) {
      const now = this.#unique(old);
      if (now !== undefined) return [old, now];
    }
    return step === 1 ? [count, this.#now.hashes.length] : [-1, -1];
  }

  /** How many lines in a row are unchanged, going on from a pin. */
  #reach([old, now]: Pin, step: 1 | -1): number {
    let reach = 0;
    for (let at = step; this.#old.hashes[old + at] !== undefined; at += step, reach++) {
      if (this.#old.hashes[old + at] !== this.#now.hashes[now + at]) break;
    }
    return reach;
  }

  #place(old: number): number | undefined {
    const hash = this.#old.hashes[old] ?? 0;
    const alone = this.#unique(old);
    if (alone !== undefined && hash & 1) return alone;
    const [above, below] = [this.#pin(old, -1), this.#pin(old, 1)];
    const [down, up] = [this.#reach(above, 1), this.#reach(below, -1)];
    const readings = (at: number): number[] => [
      ...(at - above[0] <= down ? [above[1] + at - above[0]] : []),
      ...(below[0] - at <= up ? [below[1] - below[0] + at] : []),
    ];
    const own = readings(old);
    const [reading] = own;
    if (own.length === 2 && own[1] === reading) return reading;

    const twins = this.#old.between(hash, above[0], below[0]);
    const candidates = this.#now.between(hash, above[1], below[1]);
    const isIntact = above[1] < below[1] && !this.#hasPinBetween(above, below, hash);
    if (isIntact && twins.length === candidates.length) return candidates[twins.indexOf(old)];
    if (own.length !== 1) return alone !== undefined && own.includes(alone) ? alone : undefined;
    // With a copy of the line gone, the one that is left next to a pin may be either.
    return this.#count(this.#now, hash) < this.#count(this.#old, hash) && !this.#isVouchedFor(old, reading ?? 0)
      ? undefined
      : reading;
  }

  /** Whether code from elsewhere has come between two pins, so that copies between them cannot be counted off. */
  #hasPinBetween(above: Pin, below: Pin, except: number): boolean {
    for (let now = above[1] + 1; now < below[1]; now++) {
      const hash = this.#now.hashes[now] ?? 0;
      if (hash !== except && this.#now.places.get(hash) === now && (this.#old.places.get(hash) ?? TWICE) !== TWICE)
        return true;
    }
    return false;
  }

  #count({ hashes }: Version, hash: number): number {
    return hashes.reduce((count, each) => count + Number(each === hash), 0);
  }

  /** Whether a line's surroundings fit this old line better than they fit any copy of it, on one side and no worse on the other. */
  #isVouchedFor(old: number, now: number): boolean {
    const fit = (at: number): [number, number] => [this.#reach([at, now], -1), this.#reach([at, now], 1)];
    const [up, down] = fit(old);
    const copies = this.#old.between(this.#old.hashes[old], -1, this.#old.hashes.length);
    const pinned = (at: number, reach: number, step: 1 | -1): boolean => Math.abs(this.#pin(at, step)[0] - at) <= reach;
    return (
      copies.length <= 200 &&
      copies.every((copy) => {
        if (copy === old) return true;
        const [copyUp, copyDown] = fit(copy);
        return !(copyUp > up && pinned(copy, copyUp, -1)) && !(copyDown > down && pinned(copy, copyDown, 1));
      })
    );
  }
}
