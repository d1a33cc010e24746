import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { Row } from "./rows.ts";

const REFRESH_MS = 100;

/** A top-level row, with a value that differs whenever anything below it would. */
export interface Root extends Row {
  content?: unknown;
}

/**
 * Serves the rows that `load` gives, and redraws only those that have changed. A needless redraw of the whole tree makes
 * the editor fail the requests for children that it has under way.
 */
export function createProvider(
  load: () => Promise<Root[]>,
  report: (error: Error) => void,
): vscode.TreeDataProvider<Row> & vscode.Disposable & { refresh(): void } {
  const changed = new vscode.EventEmitter<Row[] | undefined>();
  let shown: Promise<Root[]> | undefined;
  let timer: NodeJS.Timeout | undefined;

  async function reload(before: Promise<Root[]>): Promise<Root[]> {
    const old = await before.catch((): Root[] => []);
    const fresh = await load();
    const outline = (roots: Root[]): string => JSON.stringify(roots.map((root) => ({ ...root, content: undefined })));
    if (outline(fresh) !== outline(old)) {
      changed.fire(undefined);
      return fresh;
    }
    const stale = old.filter(({ content }, index) => !isDeepStrictEqual(content, fresh[index]?.content));
    // The editor knows a row by its identity.
    for (const root of stale) Object.assign(root, fresh[old.indexOf(root)]);
    if (stale.length > 0) changed.fire(stale);
    return old;
  }

  return {
    onDidChangeTreeData: changed.event,
    getTreeItem: (item) => item,
    getChildren: (item) => (item ? item.children?.() : (shown ??= load())),
    refresh() {
      timer ??= setTimeout(() => {
        timer = undefined;
        if (shown) (shown = reload(shown)).catch(report);
      }, REFRESH_MS);
    },
    dispose() {
      clearTimeout(timer);
      changed.dispose();
    },
  };
}
