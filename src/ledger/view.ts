import type { LedgerView, ListedRun, Query } from "../protocol/ledger.ts";
import { forEachSliced } from "../system/pace.ts";
import type { RunEntry } from "./book.ts";
import type { History } from "./history.ts";
import type { Account } from "./journal-reader.ts";
import { type Line, modelsOf, nameOf, startOf, tallyOf, workingMs } from "./selection.ts";
import { spendByDay, summarise } from "./statistics.ts";
import { lanesOf } from "./timeline.ts";

/** All that the page draws. Its size does not grow with the number of runs. */
export async function buildView(
  query: Query,
  { accounts, lines }: { accounts: readonly Account[]; lines: readonly Line[] },
  history: Pick<History, "describe">,
): Promise<LedgerView> {
  const dispatchId = query.dispatchId ?? (await newestDispatch(lines));
  const lanes = dispatchId === undefined ? [] : lanesOf(accounts, dispatchId, Date.now());

  const runs = await listRuns(lines, query);
  for (const run of runs)
    run.title = (await history.describe(run.dispatchId))?.runs.find(({ id }) => id === run.id)?.task;
  const title = dispatchId && (await history.describe(dispatchId))?.title;
  return {
    query,
    resetAt: accounts[0]?.resetAt || undefined,
    ...(await summarise(lines, query.groupBy)),
    ...(await spendByDay(lines, query.groupBy)),
    runs,
    timeline: dispatchId === undefined ? undefined : { dispatchId, lanes, title },
  };
}

async function newestDispatch(lines: readonly Line[]): Promise<string | undefined> {
  let newest: RunEntry | undefined;
  await forEachSliced(lines, ({ last }) => {
    if (last.type === "run" && (!newest || last.at >= newest.at)) newest = last;
  });
  return newest?.dispatch;
}

async function listRuns(lines: readonly Line[], { row, groupBy }: Query): Promise<ListedRun[]> {
  if (!row) return [];
  const inRow = (line: Line): Line["entries"] => line.entries.filter((entry) => nameOf(entry, groupBy) === row.name);
  const found: { at: number; line: Line }[] = [];
  await forEachSliced(lines, (line) => {
    if (line.last.type === "run" && inRow(line).length > 0) found.push({ at: startOf(line), line });
  });
  found.sort((a, b) => b.at - a.at);

  return found.slice(0, row.limit).flatMap(({ at, line }) => {
    if (line.last.type !== "run") return [];
    const { run: id, dispatch: dispatchId, agent, status } = line.last;
    const share = inRow(line);
    const figures = { models: modelsOf(share), ms: workingMs(share), tally: tallyOf(share) };
    return { id, dispatchId, at, agent, status, ...figures, workspace: line.elsewhere };
  });
}
