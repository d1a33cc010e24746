import * as z from "zod";

/** The next step that a failure offers. The editor turns it into buttons. */
export const cureSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("login") }),
  z.object({ kind: z.literal("trust-workspace") }),
  z.object({ kind: z.literal("open-folder") }),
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

export type ErrorCode = "invalid" | "refused" | "cancelled" | "unavailable";

/** The one error type for what a user or a calling model can act on. Its message stands alone. */
export class SubagentError extends Error {
  override readonly name = "SubagentError";
  readonly code: ErrorCode;
  readonly cure: Cure | undefined;

  constructor(code: ErrorCode, message: string, cure?: Cure) {
    super(message);
    this.code = code;
    this.cure = cure;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
