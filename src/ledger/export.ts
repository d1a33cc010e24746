import type { Usage } from "../protocol/api.ts";
import type { Figures, Filter } from "../protocol/ledger.ts";
import type { Tally } from "../protocol/run-events.ts";
import { toUsage } from "../run/tally.ts";
import { forEachSliced } from "../system/pace.ts";
import { type Line, modelsOf, nameOf, startOf, tallyOf, workingMs } from "./selection.ts";
import { summarise } from "./statistics.ts";

const EXPORT_VERSION = 1;

const COLUMNS = [
  "started",
  "workspace",
  "dispatch",
  "run",
  "agent",
  "model",
  "depth",
  "status",
  "durationMs",
  "turns",
  "input",
  "output",
  "cacheRead",
  "cacheWrite",
  "cost",
  "knownCost",
  "caveats",
] as const;

type Cell = string | number | null | readonly string[];
type ExportedRun = Record<(typeof COLUMNS)[number], Cell>;

export type ExportFormat = "csv" | "json";

/** One record for each run and each chat call, oldest first. `workspace` names this one. */
export async function exportLines(
  lines: readonly Line[],
  { format, filter, workspace }: { format: ExportFormat; filter: Filter; workspace: string },
): Promise<Buffer> {
  const dated: { at: number; line: Line }[] = [];
  await forEachSliced(lines, (line) => dated.push({ at: startOf(line), line }));
  dated.sort((a, b) => a.at - b.at);

  // Without a byte order mark, Excel reads UTF-8 as the system's code page.
  const parts = [Buffer.from(format === "csv" ? `\uFEFF${csvLine(COLUMNS)}` : await jsonHead(lines, filter))];
  await forEachSliced(dated, ({ line }) => {
    const run = toExported(line, workspace);
    const comma = parts.length > 1 ? "," : "";
    const text = format === "csv" ? csvLine(COLUMNS.map((key) => run[key])) : `${comma}\n    ${JSON.stringify(run)}`;
    parts.push(Buffer.from(text));
  });
  if (format === "json") parts.push(Buffer.from("\n  ]\n}\n"));
  return Buffer.concat(parts);
}

async function jsonHead(lines: readonly Line[], { groupBy, period, scope }: Filter): Promise<string> {
  const { rows, total } = await summarise(lines, groupBy);
  const flatten = ({ tally, ...figures }: Figures): object => ({ ...figures, ...spendOf(tally) });
  const head = { version: EXPORT_VERSION, groupBy, period, scope, total: flatten(total), rows: rows.map(flatten) };
  return `${JSON.stringify(head, undefined, 2).slice(0, -"\n}".length)},\n  "runs": [`;
}

function toExported(line: Line, ownWorkspace: string): ExportedRun {
  const { last, entries, elsewhere = ownWorkspace } = line;
  const run = last.type === "run" ? last : undefined;
  return {
    started: new Date(startOf(line)).toISOString(),
    workspace: elsewhere,
    dispatch: run?.dispatch ?? null,
    run: run?.run ?? null,
    agent: nameOf(last, "agent"),
    model: modelsOf(entries).join(" "),
    depth: run?.depth ?? null,
    status: run?.status ?? null,
    durationMs: run ? workingMs(entries) : null,
    ...spendOf(tallyOf(entries)),
  };
}

/** `cost` is null if any of it is unknown, as in the API. */
function spendOf(tally: Tally): Usage & { knownCost: number; caveats: string[] } {
  // Sums of binary fractions trail off into digits that no provider billed.
  const knownCost = Number(tally.cost.toFixed(10));
  return { ...toUsage({ ...tally, cost: knownCost }), knownCost, caveats: tally.caveats };
}

function csvLine(cells: readonly Cell[]): string {
  return `${cells.map(csvCell).join(",")}\r\n`;
}

function csvCell(cell: Cell): string {
  if (cell === null || typeof cell === "number") return String(cell ?? "");
  const text = typeof cell === "string" ? cell : cell.join(" ");
  // A spreadsheet runs a cell that starts like a formula, and in many locales starts a new cell at a semicolon or tab.
  const inert = text.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
