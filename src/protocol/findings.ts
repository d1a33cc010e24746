import * as z from "zod";

export const SEVERITIES = ["critical", "warning", "suggestion"] as const;

const findingRowSchema = z.object({
  id: z.string(),
  severity: z.enum(SEVERITIES),
  title: z.string(),
  /** `path:line` as it is now. */
  place: z.string(),
  /** `unplaced`: several files have its name, and the user has not yet said which. */
  state: z.enum(["open", "unplaced", "outdated", "dismissed"]),
  unconfirmed: z.boolean(),
  /** How this run's report compares with earlier ones. */
  news: z.enum(["new", "again", "unreported"]),
});
export type FindingRow = z.infer<typeof findingRowSchema>;

/** What a run's card shows of its findings. */
export const findingsViewSchema = z.object({
  rows: z.array(findingRowSchema),
  /** What Review Changes did not hand to the reviewer. */
  skipped: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** How many findings of the report are past the limit of the list. */
  unlisted: z.number(),
});
export type FindingsView = z.infer<typeof findingsViewSchema>;

export const findingsActionSchema = z.object({
  type: z.literal("findings"),
  verb: z.enum(["open", "fix", "ask", "dismiss", "restore"]),
  ids: z.array(z.string()).min(1),
});
export type FindingsAction = z.infer<typeof findingsActionSchema>;
