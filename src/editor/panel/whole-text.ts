import * as vscode from "vscode";
import type { Place } from "../../protocol/panel.ts";
import { findRun } from "../../run/select.ts";
import type { Item } from "../../run/state.ts";
import type { RunStore } from "../../run/store.ts";

const SCHEME = "subagent-text";

/** Serves the texts that are too long for the page as read-only documents. */
export function registerWholeTexts(store: RunStore): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent({ query }) {
      const [dispatchId = "", runId = "", index] = query.split(" ");
      const item = findRun(store.get(dispatchId), runId)?.items[Number(index)];
      return item ? wholeText(item) : "Open this run in the panel again to read its text.";
    },
  });
}

export async function openWholeText(dispatchId: string, { runId, item }: Place): Promise<void> {
  const uri = vscode.Uri.from({ scheme: SCHEME, path: "/Whole text.txt", query: `${dispatchId} ${runId} ${item}` });
  await vscode.commands.executeCommand("vscode.open", uri);
}

function wholeText(item: Item): string {
  return item.kind === "tool" ? `${item.name} ${JSON.stringify(item.args, undefined, 2)}\n\n${item.output}` : item.text;
}
