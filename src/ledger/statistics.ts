import type { AgentStats } from "../protocol/api.ts";
import type { Day, Figures, Filter, Row } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { addTallies, NO_SPEND, toUsage } from "../run/tally.ts";
import { type Entry, QUARTER_HOUR_MS } from "./book.ts";
import { type Line, midnight, nameOf, tallyOf, workingMs } from "./selection.ts";
import { forEachSliced } from "./slices.ts";

const MOST_DAYS = 90;

type Sum = Omit<Figures, "averageMs"> & { ended: number; endedMs: number };

/** A run that used two models is in both their rows, each with its own share, and once in the total. */
export async function summarise(
  lines: readonly Line[],
  groupBy: Filter["groupBy"],
): Promise<{ rows: Row[]; total: Figures }> {
  const total = emptySum();
  const sums = new Map<string, Sum>();
  function addToRow(name: string, entries: Entry[], last: Entry): void {
    let sum = sums.get(name);
    if (!sum) sums.set(name, (sum = emptySum()));
    add(sum, entries, last);
  }

  await forEachSliced(lines, ({ entries, last }) => {
    add(total, entries, last);
    if (entries.length === 1) return addToRow(nameOf(last, groupBy), entries, last);
    for (const [name, share] of Map.groupBy(entries, (entry) => nameOf(entry, groupBy))) addToRow(name, share, last);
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
  return { runs: 0, ok: 0, failed: 0, budgetStops: 0, tally: NO_SPEND, maxDepth: 0, ended: 0, endedMs: 0 };
}

function add(sum: Sum, entries: readonly Entry[], last: Entry): void {
  sum.tally = addTallies(sum.tally, tallyOf(entries));
  if (last.type !== "run") return;
  sum.runs++;
  sum.maxDepth = Math.max(sum.maxDepth, last.depth);
  if (last.status === "running") return;
  sum.ended++;
  sum.endedMs += workingMs(entries);
  if (last.status === "ok") sum.ok++;
  else if (last.status === "failed") sum.failed++;
  else if (last.status === "budget") sum.budgetStops++;
}

function toFigures({ ended, endedMs, ...figures }: Sum): Figures {
  return { ...figures, averageMs: ended === 0 ? 0 : endedMs / ended };
}
