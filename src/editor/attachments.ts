import * as vscode from "vscode";

/** With several workspace folders, a relative path could be any one's. */
export function pathInTask({ fsPath }: vscode.Uri): string {
  return (vscode.workspace.workspaceFolders?.length ?? 0) > 1 ? fsPath : vscode.workspace.asRelativePath(fsPath, false);
}

/** A piece of a file, as it is added to a task: where it is, and its text, unsaved edits included. */
export function describeSelection(document: vscode.TextDocument, range: vscode.Range, label = "Selected in"): string {
  const shown = document.isUntitled ? document.fileName : pathInTask(document.uri);
  if (range.isEmpty) return `The user's cursor is at ${shown}:${range.start.line + 1}.`;

  // A selection that ends at the start of a line does not take that line in.
  const last = range.end.character === 0 ? range.end.line : range.end.line + 1;
  const lines = last > range.start.line + 1 ? `${range.start.line + 1}-${last}` : String(last);
  const text = document.getText(range).replace(/\r?\n$/, "");
  const longest = text.match(/`{3,}/g)?.reduce((most, run) => Math.max(most, run.length), 0) ?? 2;
  const fence = "`".repeat(longest + 1);
  return `${label} ${shown}:${lines}\n${fence}${document.languageId}\n${text}\n${fence}`;
}
