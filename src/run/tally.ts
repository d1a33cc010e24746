import type { Usage } from "../protocol/api.ts";
import { EDITOR_PROVIDER, type ModelInfo } from "../protocol/models.ts";
import type { Tally } from "../protocol/run-events.ts";

export const NO_SPEND: Tally = { turns: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0, caveats: [] };

export function addTallies(a: Tally, b: Tally): Tally {
  return {
    turns: a.turns + b.turns,
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    cost: a.cost + b.cost,
    caveats: b.caveats.length === 0 ? a.caveats : [...new Set([...a.caveats, ...b.caveats])],
  };
}

export function totalTokens(tally: Pick<Tally, "input" | "output" | "cacheRead" | "cacheWrite">): number {
  return tally.input + tally.output + tally.cacheRead + tally.cacheWrite;
}

export function toUsage({ caveats, cost, ...counts }: Tally): Usage {
  return { ...counts, cost: caveats.includes("unpriced") ? null : cost };
}

/** Adds what the model's pricing says of a figure. pi reports 0 where it knows no price. */
export function priced(tally: Tally, model: Pick<ModelInfo, "provider" | "pricing"> | undefined): Tally {
  const caveats = [...tally.caveats];
  if (tally.cost === 0 && (model?.pricing ?? "unpriced") === "unpriced") caveats.push("unpriced");
  if (model?.pricing === "subscription") caveats.push("list-price");
  if (model?.provider === EDITOR_PROVIDER) caveats.push("estimated");
  return { ...tally, caveats };
}
