import * as vscode from "vscode";
import { type Finding, isOpen, titleOf } from "../../findings/finding.ts";
import { SEVERITIES } from "../../protocol/findings.ts";
import { headline, plural } from "../../run/format.ts";
import { registerCommands } from "../commands/register.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import type { Actions } from "./actions.ts";
import { type Board, placeOf } from "./board.ts";

const ICONS = { critical: "$(error)", warning: "$(warning)", suggestion: "$(info)" };

export function registerFindingCommands(
  services: Pick<Services, "context" | "showError">,
  board: Board,
  actions: Actions,
): void {
  /** A command gets a comment thread or a finding's id. From the palette it gets nothing, and asks. */
  async function choose(
    given: unknown,
    title: string,
    canPickMany: boolean,
    kind: "open" | "dismissed" = "open",
  ): Promise<Finding[]> {
    await board.load();
    const named = typeof given === "string" ? board.book.get(given) : board.findingOf(given);
    if (named) return [named];
    const items = board.book
      .all()
      .filter((finding) => (kind === "open" ? isOpen(finding) : finding.dismissed))
      .toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity))
      .map((finding) => ({
        label: `${ICONS[finding.severity]} ${inert(headline(titleOf(finding)))}`,
        description: inert(placeOf(finding)),
        finding,
      }));
    if (items.length === 0) {
      const offer = vscode.window.showInformationMessage(`There are no ${kind} findings.`, "Review Changes");
      void offer.then((review) => review && vscode.commands.executeCommand("subagent.reviewChanges"));
      return [];
    }
    const picked = await vscode.window.showQuickPick(items, { title, canPickMany, matchOnDescription: true });
    return [picked ?? []].flat().map(({ finding }) => finding);
  }

  const withAny = async (choice: Promise<Finding[]>, act: (findings: Finding[]) => Promise<void>): Promise<void> => {
    const findings = await choice;
    if (findings.length > 0) await act(findings);
  };

  async function dismissWithUndo(findings: Finding[]): Promise<void> {
    await actions.dismiss(findings);
    const offer = vscode.window.showInformationMessage(`Dismissed ${plural(findings.length, "finding")}.`, "Undo");
    void offer.then((undo) => undo && actions.restore(findings));
  }

  const fix = (given?: unknown): Promise<void> => withAny(choose(given, "Fix Findings", true), actions.fix);
  const ask = (given?: unknown): Promise<void> => withAny(choose(given, "Ask About a Finding", false), actions.ask);
  const dismiss = (given?: unknown): Promise<void> => withAny(choose(given, "Dismiss Findings", true), dismissWithUndo);

  // A thread's buttons show their commands' titles, so they are commands of their own.
  registerCommands(services, { fixThread: fix, askThread: ask, dismissThread: dismiss });
  registerCommands(services, {
    fixFinding: fix,
    askFinding: ask,
    dismissFinding: dismiss,
    restoreFinding: (given?: unknown) =>
      withAny(choose(given, "Restore Dismissed Findings", true, "dismissed"), actions.restore),
  });
}
