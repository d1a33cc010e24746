import type { BudgetStop, Status } from "../protocol/api.ts";
import type { Cure } from "../protocol/cure.ts";
import type { Tally } from "../protocol/run-events.ts";

export const STATUS_LABELS: Record<Status | "running" | "queued", string> = {
  queued: "Queued",
  running: "Running",
  ok: "Done",
  budget: "Budget stop",
  failed: "Failed",
  cancelled: "Cancelled",
  skipped: "Skipped",
  interrupted: "Interrupted",
};

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.00005) return "<$0.0001";
  return `$${dollars.toFixed(dollars < 1 ? 4 : 2).replace(/(\.\d\d\d*?)0+$/, "$1")}`;
}

/** A cost with every caveat that applies to it. */
export function formatCost({ cost, caveats }: Pick<Tally, "cost" | "caveats">): string {
  const unpriced = caveats.includes("unpriced");
  if (unpriced && cost === 0) return "cost unknown";
  const floor = caveats.includes("at-least") ? "at least " : "";
  const listed = caveats.includes("list-price") ? " (list price)" : "";
  return `${floor}${formatDollars(cost)}${listed}${unpriced ? " + unknown" : ""}`;
}

export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(tokens);
  const [unit, suffix] = tokens < 999_950 ? [1e3, "k"] : [1e6, "M"];
  return `${Number((tokens / unit).toFixed(1))}${suffix}`;
}

export function formatDuration(ms: number): string {
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min${seconds % 60 ? ` ${seconds % 60} s` : ""}`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function formatTally(tally: Tally): string {
  const cached = tally.cacheRead + tally.cacheWrite;
  const tokens = `${formatTokens(tally.input)} in, ${formatTokens(tally.output)} out, ${formatTokens(cached)} cached`;
  const estimate = tally.caveats.includes("estimated") ? " (estimated)" : "";
  return `${plural(tally.turns, "turn")} · ${tokens}${estimate} · ${formatCost(tally)}`;
}

export function formatBudget(kind: BudgetStop["kind"], amount: number): string {
  switch (kind) {
    case "turns":
      return plural(amount, "turn");
    case "time":
      return formatDuration(amount);
    case "tokens":
      return `${formatTokens(amount)} tokens`;
    case "cost":
      return formatDollars(amount);
  }
}

export function describeBudgetStop({ kind, limit, observed }: BudgetStop): string {
  return `Stopped at the limit of ${formatBudget(kind, limit)} (used ${formatBudget(kind, observed)})`;
}

/** The start of a text, on one line, for a title. */
export function headline(text: string, length = 80): string {
  const line = text
    .slice(0, length * 4)
    .trim()
    .replace(/\s+/g, " ");
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

export function cureLabel(cure: Cure): string {
  switch (cure.kind) {
    case "login":
      return "Log In to pi";
    case "trust-workspace":
      return "Manage Workspace Trust";
    case "open-folder":
      return "Open Folder";
    case "run-agent":
      return "Run Agent";
    case "show-runs":
      return "Show Runs";
    case "show-log":
      return "Show Log";
    case "open-setting":
      return "Open Setting";
    case "open-file":
      return "Open File";
    case "choose-model":
      return "Choose Model";
    case "drop-tools":
      return cure.tools.length === 1 ? "Run Without It" : "Run Without Them";
  }
}
