import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { Watch } from "../ledger/watch.ts";
import type { Services } from "../services.ts";
import { registerDeletion } from "./deletion.ts";
import { registerRunCommands } from "./commands.ts";
import { RunsTree } from "./tree.ts";

export function registerRuns(services: Services, history: History): void {
  const { context, store, log } = services;
  const tree = new RunsTree(history);
  const view = vscode.window.createTreeView("subagent.runs", { treeDataProvider: tree, canSelectMany: true });
  const watch = new Watch(store, () =>
    tree.refresh().catch((error: unknown) => log.debug("The runs could not be listed.", error)),
  );
  watch.setActive(view.visible);
  context.subscriptions.push(
    tree,
    view,
    watch,
    view.onDidChangeVisibility(({ visible }) => watch.setActive(visible)),
    store.onForget(() => watch.now()),
    vscode.commands.registerCommand("subagent.showOlderRuns", () => {
      tree.showMore();
      watch.now();
    }),
  );
  registerRunCommands(services, history);
  registerDeletion(services, history, () => watch.now());
}
