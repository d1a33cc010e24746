import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { piAgentDir } from "../../pi/paths.ts";

/** Watches the folders that it is told to follow, which need not exist yet, and pi's settings. */
export function watchDefinitions(onChange: () => void): vscode.Disposable & { follow(roots: readonly string[]): void } {
  const watchers = new Map<string, vscode.Disposable>();

  function watch(folder: string, pattern: string): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(vscode.Uri.file(folder), pattern),
    );
    return vscode.Disposable.from(
      watcher,
      watcher.onDidCreate(onChange),
      watcher.onDidChange(onChange),
      watcher.onDidDelete(onChange),
    );
  }

  return {
    follow(roots) {
      const settings = join(piAgentDir(), "settings.json");
      const wanted = new Set([settings, ...roots]);
      for (const [path, watcher] of watchers) {
        if (wanted.has(path)) continue;
        watcher.dispose();
        watchers.delete(path);
      }
      for (const path of wanted) {
        if (watchers.has(path)) continue;
        // The first sees the path itself come and go; the second, what is in it.
        const own = watch(dirname(path), basename(path));
        watchers.set(path, path === settings ? own : vscode.Disposable.from(own, watch(path, "**")));
      }
    },
    dispose: () => vscode.Disposable.from(...watchers.values()).dispose() as void,
  };
}
