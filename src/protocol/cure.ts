import * as z from "zod";

/** The next step that a failure offers. The editor turns it into buttons. */
export const cureSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("login") }),
  z.object({ kind: z.literal("trust-workspace") }),
  z.object({ kind: z.literal("open-folder") }),
  z.object({ kind: z.literal("run-agent") }),
  z.object({ kind: z.literal("show-runs") }),
  z.object({ kind: z.literal("show-log") }),
  z.object({ kind: z.literal("open-setting"), setting: z.string() }),
  z.object({ kind: z.literal("open-file"), file: z.string(), line: z.number() }),
  /** With `agent`, the choice is for that agent; without, it is the default model. */
  z.object({
    kind: z.literal("choose-model"),
    agent: z.string().optional(),
    candidates: z.array(z.string()).optional(),
  }),
  z.object({ kind: z.literal("drop-tools"), file: z.string(), tools: z.array(z.string()) }),
]);
export type Cure = z.infer<typeof cureSchema>;
