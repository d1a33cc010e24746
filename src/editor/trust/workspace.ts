import * as vscode from "vscode";
import { checkWorkspaceTrust } from "../../dispatch/approve.ts";

/** For whatever starts a process without going through the dispatcher, or would waste the user's typing. */
export function checkTrusted(): void {
  checkWorkspaceTrust({ isWorkspaceTrusted: () => vscode.workspace.isTrusted });
}
