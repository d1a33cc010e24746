import { createReadStream } from "node:fs";
import * as z from "zod";
import { parseJson } from "../protocol/json.ts";
import type { RunEvent } from "../protocol/run-events.ts";
import { createRecordReader } from "./lines.ts";
import { messageEvents } from "./messages.ts";

const entrySchema = z.object({ type: z.literal("message"), timestamp: z.string(), message: z.unknown() });

/** One message of a session, and when pi stored it. */
export interface StoredMessage {
  at: number;
  events: RunEvent[];
}

/**
 * The prompts, replies and tool results of a pi session file, in the order written, holding one at a time. A line that
 * cannot be read is passed over. Rejects if the file cannot be opened.
 */
export async function* readTranscript(file: string, runId: string): AsyncGenerator<StoredMessage, void> {
  const lines: string[] = [];
  const read = createRecordReader((line) => lines.push(line));
  function* messages(): Generator<StoredMessage> {
    for (const line of lines.splice(0)) {
      const entry = entrySchema.safeParse(parseJson(line)).data;
      if (entry) yield { at: Date.parse(entry.timestamp), events: messageEvents(runId, entry.message) };
    }
  }
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    read(chunk);
    yield* messages();
  }
  read(Buffer.from("\n"));
  yield* messages();
}
