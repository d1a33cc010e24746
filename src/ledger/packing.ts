import { crc32 } from "node:zlib";
import * as z from "zod";
import type { RunStatus } from "../protocol/ledger.ts";
import type { Caveat, Tally } from "../protocol/run-events.ts";
import type { Entry } from "./book.ts";

/**
 * Entries in a form that loads many times faster than their JSON: each distinct text once, and for each entry a row of
 * doubles, in base64, in which a text is its index. A checksum stands in for checking every field.
 */
export const packSchema = z.object({ words: z.string(), rows: z.string(), checksum: z.number() });
export type Pack = z.infer<typeof packSchema>;

const ROW_LENGTH = 17;
const NO_WORD = -1;

export function pack(entries: readonly Entry[]): Pack {
  const indices = new Map<string, number>();
  function word(text: string | undefined): number {
    if (text === undefined) return NO_WORD;
    if (!indices.has(text)) indices.set(text, indices.size);
    return indices.get(text) ?? NO_WORD;
  }

  const numbers = new Float64Array(entries.length * ROW_LENGTH);
  for (const [index, entry] of entries.entries()) {
    const { turns, input, output, cacheRead, cacheWrite, cost, caveats } = entry.tally;
    const run = entry.type === "run" ? entry : undefined;
    const tally = [turns, input, output, cacheRead, cacheWrite, cost, word(caveats.join())];
    const texts = [entry.model, run?.run, run?.dispatch, run?.parent, run?.agent, run?.status].map(word);
    numbers.set([...tally, ...texts, entry.at, run?.from ?? 0, run?.ms ?? 0, run?.depth ?? 0], index * ROW_LENGTH);
  }
  const [words, bytes] = [JSON.stringify([...indices.keys()]), Buffer.from(numbers.buffer)];
  return { words, rows: bytes.toString("base64"), checksum: crc32(bytes, crc32(words)) };
}

/** Nothing, if the pack is damaged. */
export function unpack({ words: wordsJson, rows, checksum }: Pack): Entry[] {
  const bytes = new Uint8Array(Buffer.from(rows, "base64"));
  if (crc32(bytes, crc32(wordsJson)) !== checksum) return [];
  const words = JSON.parse(wordsJson) as string[];
  const numbers = new Float64Array(bytes.buffer);
  const caveatLists: Caveat[][] = [];
  const entries: Entry[] = [];

  for (let row = 0; row < numbers.length; row += ROW_LENGTH) {
    const number = (column: number): number => numbers[row + column] ?? 0;
    const word = (column: number): string => words[number(column)] ?? "";
    const tally: Tally = {
      turns: number(0),
      input: number(1),
      output: number(2),
      cacheRead: number(3),
      cacheWrite: number(4),
      cost: number(5),
      caveats: (caveatLists[number(6)] ??= word(6).split(",").filter(Boolean) as Caveat[]),
    };
    if (number(8) === NO_WORD) {
      entries.push({ type: "call", model: word(7), at: number(13), tally });
      continue;
    }
    entries.push({
      type: "run",
      model: word(7),
      run: word(8),
      dispatch: word(9),
      parent: number(10) === NO_WORD ? undefined : word(10),
      agent: word(11),
      status: word(12) as RunStatus,
      at: number(13),
      from: number(14),
      ms: number(15),
      depth: number(16),
      tally,
    });
  }
  return entries;
}
