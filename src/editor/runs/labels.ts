import * as vscode from "vscode";
import type { DispatchSummary, RunSummary } from "../../ledger/summary.ts";
import { formatCost, STATUS_LABELS } from "../../run/format.ts";
import { formatMoment, STATUS_ICONS } from "../../run/listing.ts";

const COLOURS: Partial<Record<RunSummary["status"], string>> = {
  ok: "testing.iconPassed",
  failed: "testing.iconFailed",
  budget: "list.warningForeground",
  interrupted: "list.warningForeground",
};

export function statusIcon(status: RunSummary["status"]): vscode.ThemeIcon {
  const colour = COLOURS[status];
  return new vscode.ThemeIcon(STATUS_ICONS[status], colour ? new vscode.ThemeColor(colour) : undefined);
}

export function describeDispatch({ status, elsewhere, tally, at }: DispatchSummary): string {
  return [formatCost(tally), elsewhere ? "Running in another window" : STATUS_LABELS[status], formatMoment(at)].join(
    " · ",
  );
}

export function describeRun({ status, tally, task, started }: RunSummary): string {
  return [...(started ? [formatCost(tally)] : []), STATUS_LABELS[status], task].join(" · ");
}
