import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Lines } from "../findings/source.ts";

/** For the editor to read a file that has changed on disk. */
const RELOAD_MS = 2000;

/** Decoding takes a trip to the window, and over a slow connection a save has no time for one. */
const lastDecoded = new WeakMap<vscode.TextDocument, { bytes: Buffer; encoding: string; text: string }>();

export function textOf(document: vscode.TextDocument): string {
  return document.getText().replaceAll("\r\n", "\n");
}

/** Undefined if the file is gone, or is no longer text. */
export async function textOnDisk(document: vscode.TextDocument): Promise<string | undefined> {
  const { uri, encoding } = document;
  try {
    const bytes = await readFile(uri.fsPath);
    const last = lastDecoded.get(document);
    if (last?.encoding === encoding && last.bytes.equals(bytes)) return last.text;
    const text = (await vscode.workspace.decode(bytes, { encoding })).replaceAll(/\r\n?/g, "\n");
    lastDecoded.set(document, { bytes, encoding, text });
    return text;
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
