import type { Filter } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { addTallies, NO_SPEND } from "../run/tally.ts";
import { forEachSliced } from "../system/pace.ts";
import type { Entry } from "./book.ts";
import type { Account } from "./journal-reader.ts";

/** Stands where an agent's name would, for pi models that were used from the chat's model picker. */
const CHAT_CALLS = "(pi models in chat)";

/** A run, as far as a filter lets it through, or one call to a model. */
export interface Line {
  entries: Entry[];
  /** The newest of `entries`, which has the run's status. */
  last: Entry;
  /** The name of the workspace, if it is another. */
  elsewhere?: string;
}

/** `accounts` begins with this workspace's. */
export async function selectLines(
  accounts: readonly Account[],
  period: Filter["period"],
  { windowId, now }: { windowId: string; now: number },
): Promise<Line[]> {
  const lines: Line[] = [];
  const runs = new Map<string, Line>();
  const since = period === "today" ? midnight(now) : period === "30-days" ? midnight(now, -29) : 0;

  function add(entry: Entry, elsewhere: string | undefined): void {
    const known = entry.type === "run" ? runs.get(entry.run) : undefined;
    if (known) {
      known.entries.push(entry);
      if (entry.at >= known.last.at) known.last = entry;
      return;
    }
    const line = { entries: [entry], last: entry, elsewhere };
    lines.push(line);
    if (entry.type === "run") runs.set(entry.run, line);
  }

  for (const [index, { sheets, resetAt }] of accounts.entries()) {
    for (const sheet of sheets) {
      if (period === "window" && sheet.windowId !== windowId) continue;
      await forEachSliced(sheet.entries, (entry) => {
        if (entry.at > resetAt && entry.at >= since) add(entry, index === 0 ? undefined : sheet.workspace);
      });
    }
  }
  return lines;
}

export function nameOf(entry: Entry, groupBy: Filter["groupBy"]): string {
  if (groupBy === "model") return entry.model;
  return entry.type === "run" ? entry.agent : CHAT_CALLS;
}

export function tallyOf(entries: readonly Entry[]): Tally {
  return entries.reduce((sum, { tally }) => (sum === NO_SPEND ? tally : addTallies(sum, tally)), NO_SPEND);
}

export function workingMs(entries: readonly Entry[]): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "run" ? entry.ms : 0), 0);
}

export function startOf({ entries }: Line): number {
  return entries.reduce((first, entry) => Math.min(first, entry.type === "run" ? entry.from : entry.at), Infinity);
}

export function modelsOf(entries: readonly Entry[]): string[] {
  return [...new Set(entries.map(({ model }) => model))];
}

/** The local start of a moment's day, or of a day so many later. */
export function midnight(at: number, days = 0): number {
  const date = new Date(at);
  return new Date(date.getFullYear(), date.getMonth(), date.getDate() + days).getTime();
}
