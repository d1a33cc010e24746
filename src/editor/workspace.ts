import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import type { Catalog, Listing } from "../agents/definition.ts";

/** The workspace's folders on disk, the active editor's first. */
export function workspaceFolders(): string[] {
  const uri = vscode.window.activeTextEditor?.document.uri ?? vscode.window.visibleTextEditors[0]?.document.uri;
  const active = uri && vscode.workspace.getWorkspaceFolder(uri);
  const folders = [active ?? [], vscode.workspace.workspaceFolders ?? []].flat();
  return [...new Set(folders.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath))];
}

/** What each folder of the workspace sees, or an empty window. */
export function workspaceListings(catalog: Catalog): Promise<Listing[]> {
  const folders = workspaceFolders();
  return Promise.all((folders.length > 0 ? folders : [undefined]).map((folder) => catalog.list(folder)));
}

/** Not `storageUri`, which moves when a second window opens the same workspace. */
export function workspaceStorage({ globalStorageUri }: vscode.ExtensionContext): string {
  const { workspaceFile, workspaceFolders: folders } = vscode.workspace;
  const identity = workspaceFile?.scheme === "file" ? workspaceFile : folders?.[0]?.uri;
  return join(
    globalStorageUri.fsPath,
    "workspaces",
    identity ? hash("sha256", identity.fsPath).slice(0, 16) : "no-folder",
  );
}

/** Where the editor keeps its own ripgrep, which serves pi when that cannot download one. */
export function ripgrepFolders(): string[] {
  const { appRoot } = vscode.env;
  const homes = [join("ripgrep", "bin"), join("ripgrep-universal", "bin", `${process.platform}-${process.arch}`)];
  const folders = ["node_modules", "node_modules.asar.unpacked"].flatMap((modules) =>
    homes.map((home) => join(appRoot, modules, "@vscode", home)),
  );
  return folders.filter((folder) => existsSync(folder));
}

export function createLog({ subscriptions }: vscode.ExtensionContext): vscode.LogOutputChannel {
  const log = vscode.window.createOutputChannel("Subagents", { log: true });
  subscriptions.push(log);
  return log;
}
