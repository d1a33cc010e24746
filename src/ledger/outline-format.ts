import { isAbsolute, relative, resolve } from "node:path";
import * as z from "zod";
import { runEventSchema } from "../protocol/run-events.ts";
import { withSlashes } from "../system/paths.ts";
import { windowSchema } from "./windows.ts";

export const OUTLINE_VERSION = 1;

const v = z.literal(OUTLINE_VERSION);

/** `after` places an event in its run's transcript: how many prompts and replies there were since the run's last start. */
const eventRecordSchema = z.object({
  v,
  type: z.literal("event"),
  event: runEventSchema,
  after: z.number().optional(),
});
export type EventRecord = z.infer<typeof eventRecordSchema>;

export const outlineRecordSchema = z.discriminatedUnion("type", [
  eventRecordSchema,
  /** The window that wrote the records from here on. */
  z.object({ v, type: z.literal("window"), window: windowSchema }),
]);
export type OutlineRecord = z.infer<typeof outlineRecordSchema>;

/** A session's path is stored relative to the storage folder, which can then be moved or copied. */
export function storedPath(storage: string, session: string): string {
  const path = relative(storage, session);
  return isAbsolute(path) ? session : withSlashes(path);
}

export function actualPath(storage: string, stored: string): string {
  return resolve(storage, stored);
}
