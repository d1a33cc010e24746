import * as z from "zod";

/** What a run's card shows of its findings. */
export const findingsViewSchema = z.object({});
export type FindingsView = z.infer<typeof findingsViewSchema>;

export const findingsActionSchema = z.object({ type: z.literal("findings") });
export type FindingsAction = z.infer<typeof findingsActionSchema>;
