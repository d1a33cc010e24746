import { existsSync } from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { type FileChange, hasCopies } from "../../changes/summary.ts";
import type { Conflict } from "../../changes/undo.ts";
import { realTarget } from "../../system/files.ts";
import { moved } from "../../system/paths.ts";
import { workspaceFolders } from "../workspace.ts";
import { versionUri } from "./versions.ts";

const ORDINALS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth", "Seventh", "Eighth"];

type Shown = Pick<FileChange, "home" | "before" | "after">;

/** One file opens in the diff editor, and several in the multi-diff editor. */
export async function openChanges(dispatchId: string, changes: readonly Shown[], title: string): Promise<void> {
  const spell = await workspaceSpelling();
  const shown = changes.filter(hasCopies).map((change) => ({ ...change, home: spell(change.home) }));
  const [only] = shown;
  if (!only) return void vscode.window.showInformationMessage("There are no changes to show.");
  const side = (change: Shown, which: "before" | "after"): vscode.Uri =>
    versionUri(dispatchId, change.home, change[which]);
  await leavePanelInSight();
  if (shown.length === 1)
    return openDiff(side(only, "before"), side(only, "after"), `${path.basename(only.home)} (${title})`);
  const entries = shown.map((change) => [
    vscode.Uri.file(change.home),
    change.before ? side(change, "before") : undefined,
    change.after ? side(change, "after") : undefined,
  ]);
  await vscode.commands.executeCommand("vscode.changes", `Changes: ${title}`, entries);
}

/** The real file is on the right, where the user can take what they want from the left. */
export async function openConflict(dispatchId: string, { file, wanted }: Conflict, label: string): Promise<void> {
  const shown = (await workspaceSpelling())(file);
  const yours = existsSync(file) ? vscode.Uri.file(shown) : versionUri(dispatchId, shown, null);
  await leavePanelInSight();
  await openDiff(versionUri(dispatchId, shown, wanted), yours, `Conflict in ${path.basename(file)} (${label} ↔ Yours)`);
}

/** Gives a real path as the editor knows it, which differs where a workspace folder is reached through a link. */
export async function workspaceSpelling(): Promise<(file: string) => string> {
  const folders = await Promise.all(
    workspaceFolders().map(async (shown) => ({ shown, real: await realTarget(shown) })),
  );
  return (file) => folders.map(({ shown, real }) => moved(file, real, shown)).find((each) => each !== file) ?? file;
}

async function openDiff(left: vscode.Uri, right: vscode.Uri, title: string): Promise<void> {
  await vscode.commands.executeCommand("vscode.diff", left, right, title);
}

/** The multi-diff editor can only open in the active group, which after a click on a card is the panel's own. */
export async function leavePanelInSight(): Promise<void> {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview));
  const ordinal = free && ORDINALS[free.viewColumn - 1];
  await vscode.commands.executeCommand(`workbench.action.${ordinal ? `focus${ordinal}EditorGroup` : "newGroupRight"}`);
}
