import * as z from "zod";

/** What a card shows of the changes of a run, or of a whole dispatch. */
export const changesViewSchema = z.object({});
export type ChangesView = z.infer<typeof changesViewSchema>;

export const changesActionSchema = z.object({ type: z.literal("changes") });
export type ChangesAction = z.infer<typeof changesActionSchema>;
