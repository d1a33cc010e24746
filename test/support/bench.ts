// What a file in test/bench imports. Such a file is made of vitest tests, which call `record` for each figure.
import { appendFileSync } from "node:fs";
import { expect } from "vitest";

export interface Figure {
  name: string;
  unit: string;
  /** The value, or the samples' median. */
  median: number;
  p95?: number;
  samples: number;
  /** Highest acceptable value. The test fails above it, and goes on. */
  must?: number;
  aim?: number;
  /** Which statistic `must` and `aim` apply to. By default the median. */
  judge?: "median" | "p95";
}

function quantile(samples: number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = NaN, above = NaN] = [sorted[Math.floor(position)], sorted[Math.ceil(position)]];
  return below + (above - below) * (position % 1);
}

export const median = (samples: number[]) => quantile(samples, 0.5);

/** The milliseconds that each of `runs` calls took, after `warmUps` that are not counted. */
export async function time(action: () => unknown, { runs = 15, warmUps = 1 } = {}): Promise<number[]> {
  const samples = [];
  for (let run = 0; run < warmUps + runs; run++) {
    const started = performance.now();
    await action();
    samples.push(performance.now() - started);
  }
  return samples.slice(warmUps);
}

/** Adds a row to the table that ends the benchmark, and returns the median. */
export function record(
  name: string,
  measured: number | number[],
  { unit = "ms", ...limits }: Partial<Pick<Figure, "unit" | "must" | "aim" | "judge">> = {},
): number {
  const samples = [measured].flat();
  const p95 = samples.length > 1 ? quantile(samples, 0.95) : undefined;
  const figure: Figure = { name, unit, median: median(samples), p95, samples: samples.length, ...limits };
  appendFileSync(process.env["SUBAGENT_BENCH_FIGURES"]!, `${JSON.stringify(figure)}\n`);
  expect.soft(figure.median, `${name} was measured`).not.toBeNaN();
  if (figure.must !== undefined) expect.soft(figure[figure.judge ?? "median"], name).toBeLessThanOrEqual(figure.must);
  return figure.median;
}
