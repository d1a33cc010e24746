import { Changes } from "../../changes/changes.ts";
import { stepsIn, summarise } from "../../changes/summary.ts";
import type { RunHooks } from "../../dispatch/ports.ts";
import type { ChangesAction } from "../../protocol/changes.ts";
import { messageOf } from "../../protocol/errors.ts";
import { findRun } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import { registerCommands } from "../commands/register.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";
import { Buffers } from "./buffers.ts";
import { applyCheckout, discardCheckout, showUnapplied } from "./checkouts.ts";
import { openChanges } from "./diffs.ts";
import { saveBeforeRun, watchUserWrites } from "./saving.ts";
import { type Parts, showConflict, turnLast, turnScope } from "./undoing.ts";
import { serveVersions } from "./versions.ts";

interface ChangesSurface {
  hooks: RunHooks;
  onAction(action: ChangesAction, dispatchId: string): void;
  onOpen(dispatch: DispatchState): void;
}

export function registerChanges(services: Services): ChangesSurface {
  const { context, log, storage, store } = services;
  const report = (error: unknown): void => log.warn(`Changes: ${messageOf(error)}`);
  const changes = new Changes({ storage, store, folders: workspaceFolders, report });
  const buffers = new Buffers(report);
  const attempt = (work: () => Promise<unknown>): void =>
    void work().catch((error: unknown) => services.showError(error));
  const parts: Parts = { changes, buffers, store, attempt };
  let watching = false;

  context.subscriptions.push(buffers, serveVersions(storage));
  registerCommands(services, {
    undoLastRun: () => turnLast(parts, "undo"),
    redoLastRun: () => turnLast(parts, "redo"),
    showUnappliedWork: () => showUnapplied(parts, storage),
  });

  return {
    hooks: {
      ...changes.hooks,
      beforeDispatch: () => saveBeforeRun(services),
      beforeRun: (run) => {
        if (run.canWrite && !watching) {
          watching = true;
          // Off the path to the first request. No tool can be called this soon.
          setImmediate(() => {
            buffers.follow();
            context.subscriptions.push(watchUserWrites(changes.recording, buffers, report));
          });
        }
        return changes.hooks.beforeRun(run);
      },
      afterWrite: (run, call) => changes.hooks.afterWrite(run, call).finally(() => buffers.catchUp()),
    },
    onAction: (action, dispatchId) => attempt(() => act(parts, action, dispatchId)),
    onOpen: ({ id }) => void changes.publish(id),
  };
}

async function act(parts: Parts, { action, runId, file }: ChangesAction, dispatchId: string): Promise<void> {
  const journal = await parts.changes.journal(dispatchId);
  const run = findRun(parts.store.get(dispatchId), runId ?? "");
  // A file on the dispatch's own card stands for the changes to it that belong to no one run.
  const scope = { runId, file, shared: runId === undefined && file !== undefined };
  switch (action) {
    case "open":
      return openChanges(dispatchId, await summarise(journal, stepsIn(journal, scope)), run?.agent ?? "all runs");
    case "undo":
    case "redo":
      return turnScope(parts, dispatchId, scope, action);
    case "conflict":
      return showConflict(parts, dispatchId, scope);
    case "apply":
    case "discard": {
      const entry = run && journal.checkoutAt(run.cwd);
      if (entry) await (action === "apply" ? applyCheckout : discardCheckout)(parts, { ...entry, dispatchId });
    }
  }
}
