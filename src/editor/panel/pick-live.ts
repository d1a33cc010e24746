import * as vscode from "vscode";
import { formatTally } from "../../run/format.ts";
import { dispatchTally } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import { inert } from "../inert.ts";

/** Asks only if there is a choice. */
export async function pickLive(live: readonly DispatchState[]): Promise<string | undefined> {
  if (live.length === 1) return live[0]?.id;
  const items = live.toReversed().map((dispatch) => ({
    id: dispatch.id,
    label: inert(dispatch.title),
    detail: formatTally(dispatchTally(dispatch)),
  }));
  return (await vscode.window.showQuickPick(items, { title: "Show Run", placeHolder: "Which of these?" }))?.id;
}
