import * as vscode from "vscode";
import type { ExportFormat } from "../../ledger/export.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import { localDate } from "../../ledger/statistics.ts";
import { DEFAULT_FILTER, type Filter } from "../../protocol/ledger.ts";
import { registerCommands } from "../commands/register.ts";
import type { RunAddress } from "../runs/choose.ts";
import type { Services } from "../services.ts";
import { LedgerPage } from "./page.ts";
import { askSaveTarget } from "./save-file.ts";

const VIEW_TYPE = "subagent.ledger";

export function registerLedgerCommands(services: Services, ledger: Ledger): void {
  let page: LedgerPage | undefined;

  function attach(tab: vscode.WebviewPanel): LedgerPage {
    page?.tab.dispose();
    tab.onDidDispose(() => (page = undefined));
    return (page = new LedgerPage(tab, services, ledger));
  }

  function show(): LedgerPage {
    page?.tab.reveal();
    const options = { enableFindWidget: true };
    return (
      page ?? attach(vscode.window.createWebviewPanel(VIEW_TYPE, "Subagent Ledger", vscode.ViewColumn.Active, options))
    );
  }

  registerCommands(services, {
    showLedger: () => void show(),
    showTimeline: ({ dispatchId }: Partial<RunAddress> = {}) => show().showTimeline(dispatchId),
    // It asks only from the page, where a click is easily made by mistake. No history is lost by it.
    resetLedger: async () => {
      await ledger.reset();
      page?.refresh();
      vscode.window.setStatusBarMessage("The ledger starts again from now.", 5000);
    },
    exportLedger: (target?: unknown) =>
      exportLedger(
        ledger,
        page?.tab.visible ? page.query : DEFAULT_FILTER,
        target instanceof vscode.Uri ? target : undefined,
      ),
  });
  services.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: (tab) => Promise.resolve(void attach(tab)),
    }),
  );
}

async function exportLedger(ledger: Ledger, filter: Filter, given: vscode.Uri | undefined): Promise<void> {
  const chosen = given ? undefined : await pickFormat();
  const target =
    given ??
    (chosen &&
      (await askSaveTarget(`ledger-${localDate(Date.now())}.${chosen}`, { [chosen.toUpperCase()]: [chosen] })));
  if (!target) return;
  const named = /\.(csv|json)$/.exec(target.path.toLowerCase())?.[1] as ExportFormat | undefined;
  await vscode.workspace.fs.writeFile(target, await ledger.export(filter, named ?? chosen ?? "csv"));
  vscode.window.setStatusBarMessage("The ledger was exported.", 5000);
}

async function pickFormat(): Promise<ExportFormat | undefined> {
  const formats = [
    { label: "CSV", description: "A line for each run, for a spreadsheet", format: "csv" },
    { label: "JSON", description: "The table's rows and totals, and each run", format: "json" },
  ] as const;
  return (await vscode.window.showQuickPick(formats, { title: "Export Ledger" }))?.format;
}
