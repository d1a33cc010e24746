/** Records wait this long, so that no write stands between a dispatch and its first model request. */
export const WRITE_DELAY_MS = 50;
export const RETRY_MS = 5000;

/** Told after each attempt to write: the error, or undefined if it went well. */
export type WriteObserver = (writer: object, error: unknown) => void;

/** Reports the first failure, and no other until every writer has caught up. */
export function reportOnce(report: (error: unknown) => void): WriteObserver {
  const failing = new Set<object>();
  return (writer, error) => {
    if (error === undefined) return void failing.delete(writer);
    if (failing.size === 0) report(error);
    failing.add(writer);
  };
}
