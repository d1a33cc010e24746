import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { inert } from "../inert.ts";
import { describeDispatch } from "./labels.ts";

export const MOST_CHOICES = 100;

/** What a tree item, or a button of the panel, passes to a command. */
export interface RunAddress {
  dispatchId: string;
  runId?: string;
}

/** The address that a command was given, else the dispatch that the user picks. */
export async function chooseDispatch(
  history: History,
  given: Partial<RunAddress> | undefined,
  title: string,
): Promise<RunAddress | undefined> {
  if (typeof given?.dispatchId === "string") return { dispatchId: given.dispatchId, runId: given.runId };
  const { dispatches } = await history.list(MOST_CHOICES);
  if (dispatches.length === 0)
    throw new SubagentError("invalid", "This workspace has no stored runs.", { kind: "run-agent" });
  const items = dispatches.map((dispatch) => ({
    label: inert(dispatch.title),
    description: describeDispatch(dispatch),
    dispatchId: dispatch.id,
  }));
  return vscode.window.showQuickPick(items, { title, placeHolder: "Choose a run", matchOnDescription: true });
}
