import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { type Checkout, listCheckouts, workIn } from "../../changes/checkout.ts";
import { contains } from "../../system/paths.ts";
import { openAtLine } from "../documents.ts";
import { inert } from "../inert.ts";
import { leavePanelInSight, openChanges, openConflict, workspaceSpelling } from "./diffs.ts";
import { listed, troubleOf } from "./outcomes.ts";
import { saveFiles } from "./saving.ts";
import type { Parts } from "./undoing.ts";

type Named = Pick<Checkout, "id" | "dispatchId" | "root">;

export async function applyCheckout(parts: Parts, checkout: Named, overwrite?: string[]): Promise<void> {
  const { changes, buffers } = parts;
  const outcome = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title: "Applying the agent's work" },
    () => changes.apply(checkout.id, { overwrite, prepare: saveFiles }),
  );
  await Promise.all([buffers.catchUp(), closeTabsIfGone(checkout.root)]);
  const name = await changes.naming();
  const { written, marked, conflicts } = outcome;
  const aside = outcome.sideWork ? "It has a stash or another branch, which Apply does not take." : "";
  const trouble = `${troubleOf(outcome, name)} ${aside}`.trim();
  if (marked[0] !== undefined) {
    await openAtMarker((await workspaceSpelling())(marked[0]));
    void vscode.window.showWarningMessage(`Applied, with conflict markers to resolve in ${listed(marked, name)}.`);
  } else if (!trouble) {
    const summary =
      written.length > 0 ? `Applied the changes to ${listed(written, name)}.` : "There was nothing to apply.";
    void vscode.window.showInformationMessage(summary);
  }
  if (!trouble) return;
  if (conflicts[0]) await openConflict(checkout.dispatchId, conflicts[0], "Agent's");
  parts.attempt(async () => {
    const buttons = conflicts.length > 0 ? ["Use Agent's Version"] : [];
    const message = `Apply is not complete, so the checkout is kept. ${trouble}`;
    const files = conflicts.map(({ file }) => file);
    if (await vscode.window.showWarningMessage(message, ...buttons)) await applyCheckout(parts, checkout, files);
  });
}

export async function discardCheckout({ changes }: Parts, { id, root }: Named): Promise<void> {
  const detail = "Its checkout is deleted, with all that was not applied. This cannot be undone.";
  if (await vscode.window.showWarningMessage("Discard the agent's work?", { modal: true, detail }, "Discard")) {
    await changes.discard(id);
    await closeTabsIfGone(root);
  }
}

/** Reaches every checkout that is waiting, also after a crash or once its run has been deleted. */
export async function showUnapplied(parts: Parts, storage: string): Promise<void> {
  const items = (await listCheckouts(storage)).map((checkout) => ({
    label: inert(checkout.title),
    description: new Date(checkout.at).toLocaleString(),
    detail: inert(checkout.origin),
    checkout,
  }));
  if (items.length === 0) return void vscode.window.showInformationMessage("No work is waiting to be applied.");
  const { checkout } = (await vscode.window.showQuickPick(items, { title: "Unapplied Work" })) ?? {};
  if (!checkout) return;
  const actions = [
    { label: "Open Changes", run: () => openWork(parts, checkout) },
    { label: "Apply", run: () => applyCheckout(parts, checkout) },
    { label: "Discard", run: () => discardCheckout(parts, checkout) },
    {
      label: "Open Checkout in New Window",
      run: () =>
        vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(checkout.root), { forceNewWindow: true }),
    },
  ];
  await (await vscode.window.showQuickPick(actions, { title: inert(checkout.title), ignoreFocusOut: true }))?.run();
}

async function openWork({ changes }: Parts, checkout: Checkout): Promise<void> {
  const work = await workIn(checkout, (await changes.journal(checkout.dispatchId)).blobs);
  await openChanges(
    checkout.dispatchId,
    work.map((change) => ({ ...change, home: change.file })),
    "not applied",
  );
}

/** Links in a report open the checkout's files, which would otherwise linger as deleted. */
async function closeTabsIfGone(root: string): Promise<void> {
  if (existsSync(root)) return;
  const { tabGroups } = vscode.window;
  const stale = ({ input, isDirty }: vscode.Tab): boolean =>
    !isDirty && input instanceof vscode.TabInputText && contains(root, input.uri.fsPath);
  await tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(stale)));
}

async function openAtMarker(file: string): Promise<void> {
  const lines = new TextDecoder().decode(await vscode.workspace.fs.readFile(vscode.Uri.file(file))).split("\n");
  await leavePanelInSight();
  await openAtLine(
    file,
    Math.max(
      0,
      lines.findIndex((line) => line.startsWith("<<<<<<< ")),
    ) + 1,
  );
}
