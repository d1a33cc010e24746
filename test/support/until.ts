import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `probe` gives a truthy value, and returns it. A probe that throws is tried again. */
export async function until<T>(
  probe: () => T | Promise<T>,
  what = probe.toString(),
  timeoutMs = 30_000,
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    let cause: unknown;
    try {
      const value = await probe();
      if (value) return value as Exclude<NonNullable<T>, false>;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}${cause ? `: ${cause}` : ""}`, { cause });
    await sleep(pause);
  }
}
