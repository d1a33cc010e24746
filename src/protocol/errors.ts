import type { Cure } from "./cure.ts";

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
