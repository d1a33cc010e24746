import * as z from "zod";
import { statusSchema } from "./api.ts";
import { tallySchema } from "./run-events.ts";

export const filterSchema = z.object({
  groupBy: z.enum(["agent", "model"]),
  /** No period reaches back past a workspace's last reset. */
  period: z.enum(["window", "today", "30-days", "all"]),
  scope: z.enum(["workspace", "everywhere"]),
});
export type Filter = z.infer<typeof filterSchema>;

export const DEFAULT_FILTER: Filter = { groupBy: "agent", period: "all", scope: "workspace" };

/** What the page is looking at. */
export const querySchema = filterSchema.extend({
  /** The row whose newest runs are listed. */
  row: z.object({ name: z.string(), limit: z.int().positive() }).optional(),
  /** The timeline's dispatch; without it, the newest. */
  dispatchId: z.string().optional(),
});
export type Query = z.infer<typeof querySchema>;

export const runStatusSchema = z.enum([...statusSchema.options, "running"]);
export type RunStatus = z.infer<typeof runStatusSchema>;

const figuresSchema = z.object({
  runs: z.number(),
  ok: z.number(),
  failed: z.number(),
  budgetStops: z.number(),
  tally: tallySchema,
  /** Working time, over the runs that have ended. */
  averageMs: z.number(),
  maxDepth: z.number(),
});
export type Figures = z.infer<typeof figuresSchema>;

const rowSchema = figuresSchema.extend({ name: z.string() });
export type Row = z.infer<typeof rowSchema>;

/** `date` is YYYY-MM-DD, in the time zone of the machine that runs the extension. */
const daySchema = z.object({
  date: z.string(),
  rows: z.array(z.object({ name: z.string(), tally: tallySchema })),
});
export type Day = z.infer<typeof daySchema>;

const listedRunSchema = z.object({
  id: z.string(),
  dispatchId: z.string(),
  at: z.number(),
  agent: z.string(),
  models: z.array(z.string()),
  status: runStatusSchema,
  ms: z.number(),
  tally: tallySchema,
  /** Its task. Present while the transcript is in this workspace's history. */
  title: z.string().optional(),
  /** The name of the workspace, if it is another. */
  workspace: z.string().optional(),
});
export type ListedRun = z.infer<typeof listedRunSchema>;

const laneSchema = z.object({
  runId: z.string(),
  agent: z.string(),
  depth: z.number(),
  status: runStatusSchema,
  tally: tallySchema,
  /** One for each time that the run was started. */
  spans: z.array(z.object({ from: z.number(), to: z.number() })),
});
export type Lane = z.infer<typeof laneSchema>;

const timelineSchema = z.object({ dispatchId: z.string(), title: z.string().optional(), lanes: z.array(laneSchema) });
export type Timeline = z.infer<typeof timelineSchema>;

const viewSchema = z.object({
  query: querySchema,
  /** Of this workspace. */
  resetAt: z.number().optional(),
  /** Costliest first. */
  rows: z.array(rowSchema),
  total: figuresSchema,
  /** Consecutive days, oldest first. */
  days: z.array(daySchema),
  /** Whether there is spend from before the first of `days`. */
  daysCut: z.boolean(),
  runs: z.array(listedRunSchema),
  timeline: timelineSchema.optional(),
});
export type LedgerView = z.infer<typeof viewSchema>;

export const toLedgerPageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("view"), view: viewSchema }),
  z.object({ type: z.literal("error"), message: z.string() }),
  z.object({ type: z.literal("reveal-timeline") }),
]);
export type ToLedgerPage = z.infer<typeof toLedgerPageSchema>;

export const fromLedgerPageSchema = z.discriminatedUnion("type", [
  /** `saved` is what the page was looking at before a reload. */
  z.object({ type: z.literal("ready"), saved: querySchema.optional() }),
  z.object({ type: z.literal(["reset", "export"]) }),
  z.object({ type: z.literal("query"), query: querySchema }),
  z.object({ type: z.literal("open"), dispatchId: z.string(), runId: z.string() }),
]);
export type FromLedgerPage = z.infer<typeof fromLedgerPageSchema>;
