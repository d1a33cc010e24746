import { SubagentError } from "../protocol/errors.ts";

/** Abort reasons. Any other, such as an API caller's own, cancels the whole dispatch. */
export const RUN_CANCELLED = new SubagentError("cancelled", "The run was cancelled.");
export const CANCELLED = new SubagentError("cancelled", "Cancelled.");
export const INTERRUPTED = new SubagentError("cancelled", "The window closed.");

/** Stops waiting when the signal aborts. The work itself goes on. */
export async function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const { promise: aborted, reject } = Promise.withResolvers<never>();
  const onAbort = (): void => reject(CANCELLED);
  if (signal?.aborted) onAbort();
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([aborted, work]);
  } finally {
    signal?.removeEventListener("abort", onAbort);
  }
}
