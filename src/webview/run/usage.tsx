import type { JSX } from "preact";
import type { BudgetStop } from "../../protocol/api.ts";
import { formatBudget, formatDuration, formatTally, formatTokens } from "../../run/format.ts";
import { elapsedMs } from "../../run/select.ts";
import type { RunState } from "../../run/state.ts";
import { totalTokens } from "../../run/tally.ts";
import { now } from "./page-state.ts";

const NEARLY_USED = 0.8;

export function Meter(props: {
  label: string;
  kind: BudgetStop["kind"];
  used: number;
  limit?: number;
}): JSX.Element | null {
  const { label, kind, used, limit } = props;
  if (!limit) return null;
  const amount = (value: number): string =>
    kind === "turns" || kind === "tokens" ? formatTokens(value) : formatBudget(kind, value);
  return (
    <label class={used >= limit * NEARLY_USED ? "meter high" : "meter"}>
      <span>{label}</span>
      <span>{`${amount(used)} / ${amount(limit)}`}</span>
      <progress max={limit} value={Math.min(used, limit)} />
    </label>
  );
}

/** Whole seconds while the clock runs, so that it ticks evenly. */
function workedMs(run: RunState): number {
  return run.clockSince === undefined ? run.activeMs : Math.floor(elapsedMs(run, now.value) / 1000) * 1000;
}

export function Elapsed({ run }: { run: RunState }): JSX.Element {
  return <>{formatDuration(workedMs(run))}</>;
}

/** All that a run has spent, and how much of its present allowance that is. */
export function Usage({ run }: { run: RunState }): JSX.Element {
  const { tally, before, budgets, model, contextTokens, contextWindow } = run;
  const tokens = totalTokens(tally) - totalTokens(before.tally);
  return (
    <div class="usage">
      <p>
        {model} · {formatTally(tally)}
      </p>
      <div class="meters">
        <Meter label="Turns" kind="turns" used={tally.turns - before.tally.turns} limit={budgets.maxTurns} />
        <Meter label="Time" kind="time" used={Math.max(0, workedMs(run) - before.activeMs)} limit={budgets.timeoutMs} />
        <Meter label="Tokens" kind="tokens" used={tokens} limit={budgets.maxTokens} />
        <Meter label="Cost" kind="cost" used={tally.cost - before.tally.cost} limit={budgets.maxCost} />
        <Meter label="Context" kind="tokens" used={contextTokens ?? 0} limit={contextWindow} />
      </div>
    </div>
  );
}
