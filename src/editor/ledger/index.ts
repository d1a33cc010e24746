import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { type Ledger, openLedger } from "../../ledger/ledger.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { DispatchState } from "../../run/state.ts";
import { inert } from "../inert.ts";
import { registerRuns } from "../runs/index.ts";
import type { Services } from "../services.ts";
import { registerLedgerCommands } from "./commands.ts";

export interface Records extends Pick<Ledger, "stats" | "recordModelCall" | "close"> {
  /** Undefined if the dispatch was deleted. Rejects if it is live in another window. */
  load(dispatchId: string): Promise<DispatchState | undefined>;
  list: History["list"];
}

export function registerLedger(services: Services): Records {
  const { storage, store, log } = services;
  const ledger = openLedger({
    storage,
    store,
    workspace: vscode.workspace.name ?? "No folder",
    onWriteError(error) {
      const full = ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "");
      const message = `Runs cannot be saved: ${full ? "the disk is full" : messageOf(error)}.`;
      log.error(message, error);
      void vscode.window.showErrorMessage(
        inert(
          `${message} They stay in this window, and saving is tried again. Copy any reply you need before closing it.`,
        ),
      );
    },
  });
  registerLedgerCommands(services, ledger);
  registerRuns(services, ledger.history);
  const { stats, recordModelCall, close, history } = ledger;
  return { stats, recordModelCall, close, load: (id) => history.load(id), list: (limit) => history.list(limit) };
}
