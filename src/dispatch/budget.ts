import type { BudgetStop } from "../protocol/api.ts";
import type { Advice } from "../protocol/bridge.ts";
import { formatBudget } from "../run/format.ts";
import { elapsedMs } from "../run/select.ts";
import type { RunState } from "../run/state.ts";
import { totalTokens } from "../run/tally.ts";
import { type Cap, capGauge, isReached } from "./caps.ts";

const WARN_AT = 0.8;
/** How long a turn will take cannot be foreseen, so the last one gets a fixed share of the time. */
const LAST_TURN_AT = 0.9;

/** Runs side by side drain a cap together. One that waits for what it delegated spends nothing. */
function sharers(cap: Cap): number {
  const runs = cap.runs();
  const waits = (id: string): boolean => runs.some(({ parent, phase }) => parent?.runId === id && phase !== "ended");
  return Math.max(1, runs.filter(({ id, phase }) => phase === "running" && !waits(id)).length);
}

/** Watches one process of a run against its own budgets and every cap above it. */
export class Meter {
  readonly #run: () => RunState;
  readonly #caps: readonly Cap[];
  /** The run's own use when it was last advised, and how much the turn before that added. */
  #seen = { tokens: 0, cost: 0 };
  #step: { tokens: number; cost: number } | undefined;
  #warned = false;
  #last: { gauge: number; turns: number } | undefined;

  constructor(run: () => RunState, caps: readonly Cap[]) {
    this.#run = run;
    this.#caps = caps;
  }

  /** The limit that forbids another request, if any. */
  stop(): BudgetStop | undefined {
    return this.lastTurnTaken() ?? this.#gauges().find(isReached);
  }

  /** The limit for which the run has had its turn without tools, if it has. */
  lastTurnTaken(): BudgetStop | undefined {
    return this.#last && this.#used().turns > this.#last.turns ? this.#gauges()[this.#last.gauge] : undefined;
  }

  gauge(kind: BudgetStop["kind"]): BudgetStop | undefined {
    return this.#gauges().find((gauge) => gauge.kind === kind);
  }

  /** What to tell the agent before its next turn. The turn that will probably reach a limit is its last. */
  advise(): Advice {
    if (this.stop()) return { lastTurn: false };
    const next = this.#nextTurn();
    const gauges = this.#gauges();
    const ending = gauges.findIndex(({ kind, limit, observed }, index) => {
      // The caps' gauges come last.
      const cap = this.#caps[index - gauges.length + this.#caps.length];
      const expected = kind === "time" ? limit * (1 - LAST_TURN_AT) : next[kind] * (cap ? sharers(cap) : 1);
      return isReached({ kind, limit, observed: observed + expected });
    });
    const gauge = gauges[ending] ?? gauges.find(({ limit, observed }) => !this.#warned && observed >= limit * WARN_AT);
    if (!gauge) return { lastTurn: false };

    const budget = `your budget of ${formatBudget(gauge.kind, gauge.limit)}`;
    this.#warned = true;
    if (ending === -1)
      return {
        lastTurn: false,
        message: `You have used most of ${budget}. Wrap up: do only what matters most, then report.`,
      };
    this.#last = { gauge: ending, turns: this.#used().turns };
    const message = `This is the last turn within ${budget}, and you have no tools. Wrap up: report what you found or did, and what is left.`;
    return { lastTurn: true, message };
  }

  /** A turn costs about what the one before did, plus as much as the context grew. */
  #nextTurn(): Record<"turns" | "tokens" | "cost", number> {
    const used = this.#used();
    const step = { tokens: used.tokens - this.#seen.tokens, cost: used.cost - this.#seen.cost };
    const earlier = this.#step ?? step;
    const grown = (key: keyof typeof step): number => step[key] + Math.max(0, step[key] - earlier[key]);
    this.#seen = used;
    if (used.turns > 0) this.#step = step;
    return { turns: 1, tokens: grown("tokens"), cost: grown("cost") };
  }

  #used(): Record<BudgetStop["kind"], number> {
    const run = this.#run();
    const { tally, before } = run;
    return {
      turns: tally.turns - before.tally.turns,
      time: elapsedMs(run, Date.now()) - before.activeMs,
      tokens: totalTokens(tally) - totalTokens(before.tally),
      cost: tally.cost - before.tally.cost,
    };
  }

  #gauges(): BudgetStop[] {
    const { maxTurns, timeoutMs, maxTokens } = this.#run().budgets;
    const used = this.#used();
    const own = [
      ["turns", maxTurns],
      ["time", timeoutMs],
      ["tokens", maxTokens],
    ] as const;
    return [
      ...own.flatMap(([kind, limit]) => (limit ? [{ kind, limit, observed: used[kind] }] : [])),
      ...this.#caps.map(capGauge),
    ];
  }
}
