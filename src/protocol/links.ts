import * as z from "zod";

export const targetSchema = z.object({
  /** Absolute paths. With several, the name was ambiguous and a click asks. */
  files: z.array(z.string()).min(1),
  line: z.number().optional(),
  endLine: z.number().optional(),
});
export type Target = z.infer<typeof targetSchema>;

/** A span of a reply, in UTF-16 offsets, that names existing code. Spans are sorted and never overlap. */
export const linkSchema = targetSchema.extend({
  start: z.number(),
  end: z.number(),
  unconfirmed: z.boolean().optional(),
});
export type Link = z.infer<typeof linkSchema>;
