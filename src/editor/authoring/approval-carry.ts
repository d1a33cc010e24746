import * as vscode from "vscode";
import { hashOf, readText } from "../../agents/text.ts";
import type { Services } from "../services.ts";
import { originOf } from "./documents.ts";

/** The hashes of the text that the user's edits began from, and of what the editor last read or wrote. */
interface Lineage {
  file: string;
  began: string;
  onDisk: string;
  byHand?: boolean;
}

/**
 * Approval follows a file through the user's own edits, when they save it by hand. It does not follow what reaches the
 * file from outside, or the document while another is in front: that may be an agent's work.
 */
export function registerApprovalCarry({
  context,
  catalog,
  approvals,
}: Pick<Services, "context" | "catalog" | "approvals">): void {
  const lineages = new WeakMap<vscode.TextDocument, Lineage>();
  const isInFront = (document: vscode.TextDocument): boolean => vscode.window.activeTextEditor?.document === document;

  /** Whether the document is a project file just as it is on disk. Edits then begin from there. */
  function beginIfClean(document: vscode.TextDocument): boolean {
    const origin = document.isDirty ? undefined : originOf(catalog, document);
    if (origin?.source !== "project") return false;
    const hash = hashOf(document.getText());
    // The editor reports the first keystroke before it marks the document as modified.
    if (hash !== hashOnDisk(origin.file)) return false;
    lineages.set(document, { file: origin.file, began: hash, onDisk: hash });
    return true;
  }

  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(beginIfClean),
    vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0 && !beginIfClean(document) && !isInFront(document)) lineages.delete(document);
    }),
    vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
      const lineage = lineages.get(document);
      if (!lineage) return;
      if (lineage.onDisk !== hashOnDisk(lineage.file)) lineages.delete(document);
      lineage.byHand = reason === vscode.TextDocumentSaveReason.Manual && isInFront(document);
    }),
    vscode.workspace.onDidSaveTextDocument((document) => {
      const lineage = lineages.get(document);
      if (!lineage) return void beginIfClean(document);
      const { file, byHand } = lineage;
      const approved = [lineage.began, lineage.onDisk].find((hash) => approvals.isApproved({ file, hash }));
      const hash = hashOf(document.getText());
      // After an automatic save the edits still count as the user's, and their next manual save approves them.
      lineages.set(document, { file, began: byHand ? hash : (approved ?? hash), onDisk: hash });
      if (byHand && approved) void approvals.approve({ file, hash });
    }),
  );
  vscode.workspace.textDocuments.forEach(beginIfClean);
}

function hashOnDisk(file: string): string | undefined {
  try {
    return hashOf(readText(file));
  } catch {
    return undefined;
  }
}
