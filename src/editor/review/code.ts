import { dirname } from "node:path";
import * as vscode from "vscode";
import { workspacePath } from "../../findings/places.ts";
import { type Found, type Lines, readSource, Source } from "../../findings/source.ts";
import { showLines } from "../documents.ts";
import { inert } from "../inert.ts";
import { foldersOnDisk } from "./reports.ts";

export function isDocumentOf(file: string, { uri }: vscode.TextDocument): boolean {
  return uri.scheme === "file" && uri.fsPath === file;
}

export function unsavedDocument(file: string): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((document) => document.isDirty && isDocumentOf(file, document));
}

/** A file as the user sees it: with unsaved edits. */
export async function currentSource(file: string): Promise<Found> {
  const saved = await readSource(file);
  const document = unsavedDocument(file);
  if (!document) return saved;
  const inode = typeof saved === "object" ? saved.inode : 0;
  return { source: new Source(document.getText()), inode, at: Date.now() };
}

/** Where an agent works on a file: its workspace folder, or else its own. */
export function folderOf(file: string): string {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file))?.uri.fsPath ?? dirname(file);
}

export function shownPath(file: string): string {
  return workspacePath(file, foldersOnDisk());
}

export async function chooseFile(files: readonly string[]): Promise<string | undefined> {
  if (files.length === 1) return files[0];
  const items = files.map((file) => ({ label: inert(shownPath(file)), file }));
  return (
    await vscode.window.showQuickPick(items, { title: "Several files have this name", placeHolder: "Which one?" })
  )?.file;
}

/** Opens a file with lines selected, in a group that shows no webview, so that the panel stays in sight. */
export async function reveal(file: string, lines: Partial<Lines>, select = true): Promise<void> {
  const uri = vscode.Uri.file(file);
  const viewColumn = columnForCode(uri);
  const document = await Promise.resolve(vscode.workspace.openTextDocument(uri)).catch(() => undefined);
  // An image, say.
  if (!document) return vscode.commands.executeCommand("vscode.open", uri, viewColumn);
  await showLines(document, lines, { select, viewColumn });
}

function columnForCode(uri: vscode.Uri): vscode.ViewColumn {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].filter(
    ({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview),
  );
  const showing = free.find(({ tabs }) =>
    tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString()),
  );
  return (showing ?? free[0])?.viewColumn ?? vscode.ViewColumn.Beside;
}
