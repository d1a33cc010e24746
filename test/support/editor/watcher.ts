import type { Host } from "./driver.ts";

/**
 * Waits until the editor hears of changes in the workspace, which may be seconds after it has started its extensions.
 * It runs in the extension host, and can be sent there as text.
 */
export async function watcherStarted({ vscode, require }: Pick<Host, "vscode" | "require">): Promise<void> {
  const { rm, writeFile } = require("node:fs/promises");
  const { setTimeout: sleep } = require("node:timers/promises");
  const probe = vscode.Uri.joinPath(vscode.workspace.workspaceFolders![0]!.uri, "watcher-probe").fsPath;
  const watcher = vscode.workspace.createFileSystemWatcher("**/watcher-probe");
  let heard = false;
  watcher.onDidChange(() => (heard = true));
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(100)) {
    if (heard) break;
    await writeFile(probe, "");
  }
  watcher.dispose();
  await rm(probe);
  if (!heard) throw new Error("The editor's watcher did not start.");
}
