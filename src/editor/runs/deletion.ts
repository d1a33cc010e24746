import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { clear, planClearance } from "../../ledger/removal.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { plural } from "../../run/format.ts";
import { registerCommands } from "../commands/register.ts";
import type { Services } from "../services.ts";
import { chooseDispatch, type RunAddress } from "./choose.ts";

const CONSEQUENCE = "Transcripts are deleted for good, and the changes of these runs can no longer be undone.";
const FIGURES_STAY = "The ledger keeps what was spent.";

export function registerDeletion(services: Services, history: History, onDeleted: () => void): void {
  const { storage, store } = services;

  /** The tree passes all the selected items as well as the one that was clicked. */
  async function deleteRun(given?: Partial<RunAddress>, selected?: Partial<RunAddress>[]): Promise<void> {
    const addresses = selected?.length ? selected : [await chooseDispatch(history, given, "Delete Run")];
    const ids = [...new Set(addresses.flatMap((address) => address?.dispatchId ?? []))];
    const [first] = ids;
    if (first === undefined) return;
    const only = ids.length === 1 ? await history.describe(first) : undefined;
    if (only?.status === "running") throw new SubagentError("refused", `"${only.title}" is still running.`);
    if (!(await confirm(`Delete ${only ? `"${only.title}"` : plural(ids.length, "run")}?`, [], "Delete"))) return;
    for (const id of ids) await history.delete(id);
    onDeleted();
  }

  async function clearHistory(): Promise<void> {
    const plan = await withProgress(() => planClearance(storage, store, history));
    const running = plan.live > 0 ? [`What is still running (${plural(plan.live, "run")}) is kept.`] : [];
    if (plan.ids.length + plan.strays.length === 0) {
      return void vscode.window.showInformationMessage(["There is no history to clear.", ...running].join(" "));
    }
    const question = `Delete ${plural(plan.ids.length, "run")} of this workspace, and free ${formatBytes(plan.bytes)}?`;
    if (!(await confirm(question, running, "Clear History"))) return;
    await withProgress(() => clear(plan, (id) => history.delete(id)));
    onDeleted();
  }

  registerCommands(services, { deleteRun, clearHistory });
}

async function confirm(question: string, notes: string[], yes: string): Promise<boolean> {
  const detail = [CONSEQUENCE, FIGURES_STAY, ...notes].join(" ");
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, yes)) === yes;
}

function withProgress<T>(work: () => Promise<T>): Thenable<T> {
  return vscode.window.withProgress({ location: { viewId: "subagent.runs" } }, work);
}

function formatBytes(bytes: number): string {
  const [unit, size] = bytes >= 1e9 ? ["GB", 1e9] : bytes >= 1e6 ? ["MB", 1e6] : ["kB", 1e3];
  return `${Number((bytes / size).toFixed(1))} ${unit}`;
}
