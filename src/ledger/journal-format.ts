import * as z from "zod";
import { runStatusSchema } from "../protocol/ledger.ts";
import { tallySchema } from "../protocol/run-events.ts";
import { windowSchema } from "./windows.ts";

export const JOURNAL_VERSION = 1;

const stamp = { v: z.literal(JOURNAL_VERSION), at: z.number().min(0).max(8e15) };

/** Each stands alone, so that losing one loses nothing else. `tally` and `ms` are since the run's last record. */
const runRecordSchema = z.object({
  ...stamp,
  type: z.literal("run"),
  run: z.string(),
  dispatch: z.string(),
  parent: z.string().optional(),
  agent: z.string(),
  depth: z.number(),
  model: z.string(),
  status: runStatusSchema,
  ms: z.number(),
  tally: tallySchema.optional(),
});
export type RunRecord = z.infer<typeof runRecordSchema>;

/** A request to a pi model that was no part of a run. */
const callRecordSchema = z.object({ ...stamp, type: z.literal("call"), model: z.string(), tally: tallySchema });
export type CallRecord = z.infer<typeof callRecordSchema>;

export const journalRecordSchema = z.discriminatedUnion("type", [
  runRecordSchema,
  callRecordSchema,
  z.object({ ...stamp, type: z.literal("window"), window: windowSchema }),
  z.object({ ...stamp, type: z.literal("reset") }),
]);
export type JournalRecord = z.infer<typeof journalRecordSchema>;
