import { createReadStream } from "node:fs";
import { parseJson } from "../protocol/json.ts";
import { ifMissing } from "./files.ts";

const LF = 0x0a;
/** Small enough that parsing one chunk never holds up the extension host. */
const CHUNK_BYTES = 128 * 1024;

/**
 * Calls `onValue` for each line of JSON from byte `start`, and returns where to go on from. An unfinished last line is
 * left for then, as its writer may still be at it.
 */
export async function readJsonLines(file: string, start: number, onValue: (value: unknown) => void): Promise<number> {
  let offset = start;
  let rest: Buffer[] = [];
  function take(bytes: Buffer): boolean {
    let found = false;
    for (const line of bytes.toString().split("\n")) {
      const text = line.trim();
      const value = text === "" ? undefined : parseJson(text);
      if (value === undefined) continue;
      found = true;
      onValue(value);
    }
    return found;
  }

  try {
    for await (const chunk of createReadStream(file, { start, highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
      const end = chunk.lastIndexOf(LF) + 1;
      if (end > 0) {
        const lines = Buffer.concat([...rest, chunk.subarray(0, end)]);
        take(lines);
        offset += lines.length;
        rest = [];
      }
      rest.push(chunk.subarray(end));
    }
  } catch (error) {
    return ifMissing(error) ?? offset;
  }
  const last = Buffer.concat(rest);
  return take(last) ? offset + last.length : offset;
}

export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}
