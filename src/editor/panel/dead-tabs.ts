import * as vscode from "vscode";

/** For the editor to hand us a tab that it has restored. */
const REVIVAL_MS = 5000;

/**
 * A tab outlives an extension host that crashes or restarts, and no later host can reach its page, which would show a
 * run as running for ever. Closes a tab of this type that is in sight while none of ours is.
 */
export function closeDeadTabs(viewType: string, hasOneInSight: () => boolean): vscode.Disposable {
  const { tabGroups } = vscode.window;
  const timer = setTimeout(() => {
    const inSight = tabGroups.all.flatMap(({ activeTab }) => activeTab ?? []);
    const dead = inSight.filter(
      ({ input }) => input instanceof vscode.TabInputWebview && input.viewType.endsWith(viewType),
    );
    if (dead.length > 0 && !hasOneInSight()) void tabGroups.close(dead, true);
  }, REVIVAL_MS);
  return vscode.Disposable.from(
    tabGroups.onDidChangeTabs(() => timer.refresh()),
    { dispose: () => clearTimeout(timer) },
  );
}
