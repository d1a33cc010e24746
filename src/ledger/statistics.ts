import type { AgentStats } from "../protocol/api.ts";
import type { Day, Figures, Filter, Row } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { addTallies, NO_SPEND, toUsage } from "../run/tally.ts";
import { forEachSliced } from "../system/pace.ts";
import { type Entry, QUARTER_HOUR_MS } from "./book.ts";
import { type Line, midnight, nameOf } from "./selection.ts";

const MOST_DAYS = 90;

/** `counted` is the last run that was added to `runs`. */
type Sum = Omit<Figures, "averageMs"> & { ended: number; endedMs: number; counted: Line | undefined };

/** A run that used two models is in both their rows, each with its own share, and once in the total. */
export async function summarise(
  lines: readonly Line[],
  groupBy: Filter["groupBy"],
): Promise<{ rows: Row[]; total: Figures }> {
  const total = emptySum();
  const sums = new Map<string, Sum>();
  function row(entry: Entry): Sum {
    const name = nameOf(entry, groupBy);
    let sum = sums.get(name);
    if (!sum) sums.set(name, (sum = emptySum()));
    return sum;
  }

  await forEachSliced(lines, (line) => {
    count(total, line);
    for (const entry of line.entries) {
      count(row(entry), line);
      spend(row(entry), entry, line);
      spend(total, entry, line);
    }
  });
  const rows = Array.from(sums, ([name, sum]) => ({ name, ...toFigures(sum) }));
  rows.sort((a, b) => b.tally.cost - a.tally.cost || b.runs - a.runs || (a.name < b.name ? -1 : 1));
  return { rows, total: toFigures(total) };
}

export function toAgentStats({ name, tally, ...figures }: Row): AgentStats {
  return { agent: name, ...figures, usage: toUsage(tally) };
}

/** Every day from the first with an entry to the last, or the latest `MOST_DAYS` of them. */
export async function spendByDay(
  lines: readonly Line[],
  groupBy: Filter["groupBy"],
): Promise<{ days: Day[]; daysCut: boolean }> {
  const newest = lines.reduce((latest, { last }) => Math.max(latest, last.at), 0);
  const earliest = midnight(newest, 1 - MOST_DAYS);
  const byDay = new Map<number, Map<string, Tally>>();
  const byQuarter = new Map<number, Map<string, Tally>>();
  let daysCut = false;

  function dayOf(at: number): Map<string, Tally> {
    const quarter = Math.floor(at / QUARTER_HOUR_MS);
    let day = byQuarter.get(quarter);
    if (day) return day;
    day = byDay.get(midnight(at)) ?? new Map<string, Tally>();
    byDay.set(midnight(at), day);
    byQuarter.set(quarter, day);
    return day;
  }

  await forEachSliced(lines, ({ entries }) => {
    for (const entry of entries) {
      daysCut ||= entry.at < earliest;
      if (entry.at < earliest) continue;
      const [day, name] = [dayOf(entry.at), nameOf(entry, groupBy)];
      day.set(name, addTallies(day.get(name) ?? NO_SPEND, entry.tally));
    }
  });

  const days: Day[] = [];
  for (let at = daysCut ? earliest : Math.min(...byDay.keys()); at <= newest; at = midnight(at, 1)) {
    days.push({ date: localDate(at), rows: Array.from(byDay.get(at) ?? [], ([name, tally]) => ({ name, tally })) });
  }
  return { days, daysCut };
}

/** YYYY-MM-DD. */
export function localDate(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

function emptySum(): Sum {
  const tally = { ...NO_SPEND };
  return { runs: 0, ok: 0, failed: 0, budgetStops: 0, tally, maxDepth: 0, ended: 0, endedMs: 0, counted: undefined };
}

function count(sum: Sum, line: Line): void {
  const { last } = line;
  if (last.type !== "run" || sum.counted === line) return;
  sum.counted = line;
  sum.runs++;
  sum.maxDepth = Math.max(sum.maxDepth, last.depth);
  if (last.status !== "running") sum.ended++;
  if (last.status === "ok") sum.ok++;
  else if (last.status === "failed") sum.failed++;
  else if (last.status === "budget") sum.budgetStops++;
}

/** In place: a new tally for each entry would double the time that a long history takes. */
function spend(sum: Sum, entry: Entry, { last }: Line): void {
  const into = sum.tally;
  const { tally } = entry;
  into.turns += tally.turns;
  into.input += tally.input;
  into.output += tally.output;
  into.cacheRead += tally.cacheRead;
  into.cacheWrite += tally.cacheWrite;
  into.cost += tally.cost;
  for (const caveat of tally.caveats) if (!into.caveats.includes(caveat)) into.caveats = [...into.caveats, caveat];
  if (entry.type === "run" && last.type === "run" && last.status !== "running") sum.endedMs += entry.ms;
}

function toFigures({ ended, endedMs, counted: _, ...figures }: Sum): Figures {
  return { ...figures, averageMs: ended === 0 ? 0 : endedMs / ended };
}
