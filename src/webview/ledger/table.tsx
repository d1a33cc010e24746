import { Fragment, type JSX } from "preact";
import type { Figures, LedgerView, Query } from "../../protocol/ledger.ts";
import { formatCost, formatDuration, formatTokens } from "../../run/format.ts";
import { Icon } from "../icon.tsx";
import { RunList, type RunListActions } from "./run-list.tsx";

const RUNS_AT_A_TIME = 25;

interface Column {
  name: string;
  hint?: string;
  text(figures: Figures): string;
  exact?(figures: Figures): string;
}

function count(name: string, of: (figures: Figures) => number, hint?: string): Column {
  return { name, hint, text: (figures) => of(figures).toLocaleString() };
}

function tokens(name: string, hint: string, of: (tally: Figures["tally"]) => number): Column {
  return {
    name,
    hint,
    text: ({ tally }) => `${tally.caveats.includes("estimated") ? "~" : ""}${formatTokens(of(tally))}`,
    exact: ({ tally }) => `${of(tally).toLocaleString()} tokens`,
  };
}

const COLUMNS: Column[] = [
  { name: "Cost", text: ({ tally }) => formatCost(tally) },
  count("Runs", ({ runs }) => runs),
  count("OK", ({ ok }) => ok),
  count("Failed", ({ failed }) => failed),
  count("Budget stops", ({ budgetStops }) => budgetStops),
  count("Other", (row) => row.runs - row.ok - row.failed - row.budgetStops, "Running, cancelled or interrupted"),
  count("Turns", ({ tally }) => tally.turns),
  tokens("In", "Input tokens, apart from cached ones", ({ input }) => input),
  tokens("Out", "Output tokens", ({ output }) => output),
  tokens("Cached", "Tokens read from or written to the cache", ({ cacheRead, cacheWrite }) => cacheRead + cacheWrite),
  { name: "Average time", text: ({ averageMs }) => (averageMs > 0 ? formatDuration(averageMs) : "–") },
  {
    name: "Deepest level",
    hint: "A run that you start is at level 1",
    text: ({ runs, maxDepth }) => (runs > 0 ? String(maxDepth) : "–"),
  },
];

interface Props extends RunListActions {
  view: LedgerView;
  onRow: (row: Query["row"]) => void;
}

export function LedgerTable({ view, onRow, ...actions }: Props): JSX.Element {
  const { rows, total, runs, query } = view;
  return (
    <div class="scroller" role="group" aria-label="Figures" tabIndex={0}>
      <table class="figures">
        <thead>
          <tr>
            <th scope="col">{query.groupBy === "agent" ? "Agent" : "Model"}</th>
            {COLUMNS.map(({ name, hint }) => (
              <th key={name} scope="col" title={hint}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, ...figures }) => {
            const open = query.row?.name === name;
            const list = (limit: number): void => onRow({ name, limit });
            return (
              <Fragment key={name}>
                <tr class="row">
                  <th scope="row">
                    {figures.runs === 0 ? (
                      <span class="name">{name}</span>
                    ) : (
                      <button
                        class="link"
                        aria-expanded={open}
                        onClick={() => (open ? onRow(undefined) : list(RUNS_AT_A_TIME))}
                      >
                        <Icon name={open ? "chevron-down" : "chevron-right"} />
                        <span>{name}</span>
                      </button>
                    )}
                  </th>
                  <Cells figures={figures} />
                </tr>
                {open && (
                  <tr class="detail">
                    <td colSpan={COLUMNS.length + 1}>
                      <RunList runs={runs} groupBy={query.groupBy} {...actions} />
                      {runs.length < figures.runs && (
                        <button class="link" onClick={() => list(runs.length + RUNS_AT_A_TIME)}>
                          Show older runs ({(figures.runs - runs.length).toLocaleString()} more)
                        </button>
                      )}
                    </td>
                  </tr>
                )}
              </Fragment>
            );
          })}
        </tbody>
        <tfoot>
          <tr>
            <th scope="row">
              <span class="name">Total</span>
            </th>
            <Cells figures={total} />
          </tr>
        </tfoot>
      </table>
    </div>
  );
}

function Cells({ figures }: { figures: Figures }): JSX.Element {
  return (
    <>
      {COLUMNS.map((column) => (
        <td key={column.name} title={column.exact?.(figures)}>
          {column.text(figures)}
        </td>
      ))}
    </>
  );
}
