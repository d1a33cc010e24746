import { homedir } from "node:os";
import * as vscode from "vscode";

/** Asks where to save, starting in the workspace. Undefined if the user backs out. */
export function askSaveTarget(name: string, filters: Record<string, string[]>): Thenable<vscode.Uri | undefined> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri ?? vscode.Uri.file(homedir());
  return vscode.window.showSaveDialog({ defaultUri: vscode.Uri.joinPath(folder, name), filters });
}
