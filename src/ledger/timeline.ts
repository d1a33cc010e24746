import type { Lane } from "../protocol/ledger.ts";
import type { RunEntry } from "./book.ts";
import type { Account } from "./journal-reader.ts";
import { tallyOf } from "./selection.ts";

/** The whole of one dispatch, whatever the period: runs in the order started, each followed by those it delegated. */
export function lanesOf(accounts: readonly Account[], dispatchId: string, now: number): Lane[] {
  const entries = accounts
    .flatMap(({ sheets }) => sheets)
    .flatMap((sheet) => sheet.entries.filter((entry) => entry.type === "run" && entry.dispatch === dispatchId));
  const runs = Map.groupBy(
    (entries as RunEntry[]).sort((a, b) => a.from - b.from),
    ({ run }) => run,
  );
  const byParent = Map.groupBy(runs.values(), ([first]) => (runs.has(first?.parent ?? "") ? first?.parent : undefined));
  const under = (parent: string | undefined): Lane[] =>
    (byParent.get(parent) ?? []).map((own) => toLane(own, now)).flatMap((lane) => [lane, ...under(lane.runId)]);
  return under(undefined);
}

function toLane(entries: RunEntry[], now: number): Lane {
  const spans: Lane["spans"] = [];
  let open: Lane["spans"][number] | undefined;
  for (const { from, at, status } of entries) {
    if (!open) spans.push((open = { from, to: at }));
    open.to = at;
    if (status !== "running") open = undefined;
  }
  if (open) open.to = Math.max(open.to, now);
  const { run: runId, agent, depth, status } = entries.at(-1) as RunEntry;
  return { runId, agent, depth, status, tally: tallyOf(entries), spans };
}
