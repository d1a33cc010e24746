import type { Budgets } from "../protocol/api.ts";
import { formatBudget } from "../run/format.ts";
import type { Settings } from "./settings.ts";

const BUDGET_KINDS = { maxTurns: "turns", timeoutMs: "time", maxTokens: "tokens", maxCost: "cost" } as const;
const BUDGET_KEYS = Object.keys(BUDGET_KINDS) as (keyof Budgets)[];

/** The call beats the file, which beats the default. */
export function resolveBudgets(
  call: Budgets,
  file: Budgets,
  settings: Pick<Settings, "defaultMaxTurns" | "defaultTimeoutMs">,
): Budgets {
  const defaults: Budgets = { maxTurns: settings.defaultMaxTurns, timeoutMs: settings.defaultTimeoutMs };
  return Object.fromEntries(BUDGET_KEYS.map((key) => [key, call[key] ?? file[key] ?? defaults[key]]));
}

/** Of a model's call, the budgets that are tighter than those that would apply without it. */
export function loweredOnly(call: Budgets, otherwise: Budgets): Budgets {
  const lowered = (key: keyof Budgets): boolean => (call[key] || Infinity) < (otherwise[key] || Infinity);
  return Object.fromEntries(BUDGET_KEYS.map((key) => [key, lowered(key) ? call[key] : undefined]));
}

export function describeBudgets(budgets: Budgets): string {
  const limits = BUDGET_KEYS.flatMap((key) => {
    const limit = budgets[key];
    if (limit === 0) return [key === "maxTurns" ? "no turn limit" : "no time limit"];
    return limit === undefined ? [] : [formatBudget(BUDGET_KINDS[key], limit)];
  });
  return limits.join(", ");
}
