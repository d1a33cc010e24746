import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Lines } from "../findings/source.ts";

/** For the editor to read a file that has changed on disk. */
const RELOAD_MS = 2000;

export function textOf(document: vscode.TextDocument): string {
  return document.getText().replaceAll("\r\n", "\n");
}

/** Undefined if the file is gone, or is no longer text. */
export async function textOnDisk({ uri, encoding }: vscode.TextDocument): Promise<string | undefined> {
  try {
    return (await vscode.workspace.decode(await readFile(uri.fsPath), { encoding })).replaceAll(/\r\n?/g, "\n");
  } catch {
    return undefined;
  }
}

/** Whether the editor has yet to reload a document whose file has changed. */
export async function isBehindDisk(document: vscode.TextDocument): Promise<boolean> {
  const saved = document.isDirty ? undefined : await textOnDisk(document);
  return saved !== undefined && saved !== textOf(document);
}

export async function openAtLine(file: string, line = 1): Promise<void> {
  await showLines(await vscode.workspace.openTextDocument(file), { line });
}

/** Puts the cursor on lines, or selects them. They count in the unsaved text if there is any, else in the file on disk. */
export async function showLines(
  document: vscode.TextDocument,
  lines: Partial<Lines>,
  { select = false, viewColumn }: { select?: boolean; viewColumn?: vscode.ViewColumn } = {},
): Promise<void> {
  if (lines.line !== undefined) await catchUp(document, viewColumn);
  // Set afterwards, the selection would arrive once the user can type, and the next key could replace those lines.
  await vscode.window.showTextDocument(document, { viewColumn, selection: selectionOf(document, lines, select) });
}

/** The editor's copy can lag behind the disk, and a selection made in it would end up on other code. */
async function catchUp(document: vscode.TextDocument, viewColumn: vscode.ViewColumn | undefined): Promise<void> {
  if (!(await isBehindDisk(document))) return;
  const { version } = document;
  // Bringing a tab to the front reads its file again, even where no watcher has seen the change.
  await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true });
  const deadline = Date.now() + RELOAD_MS;
  while (document.version === version && Date.now() < deadline) await sleep(10);
}

function selectionOf(
  document: vscode.TextDocument,
  { line, endLine }: Partial<Lines>,
  select: boolean,
): vscode.Range | undefined {
  if (line === undefined) return undefined;
  const rangeOf = (number: number): vscode.Range => document.lineAt(Math.min(number, document.lineCount) - 1).range;
  const { start } = rangeOf(line);
  return new vscode.Range(start, select ? rangeOf(endLine ?? line).end : start);
}
