import * as vscode from "vscode";
import type { DispatchOptions } from "../../dispatch/contract.ts";
import type { DispatchResult } from "../../protocol/api.ts";
import type { Services } from "../services.ts";

type LaunchParts = Pick<Services, "dispatcher" | "showError">;

export function showInPanel(dispatchId: string): void {
  void vscode.commands.executeCommand("subagent.showRun", dispatchId);
}

export function runInPanel(
  { dispatcher }: LaunchParts,
  request: unknown,
  options: DispatchOptions = {},
): Promise<DispatchResult> {
  const onStart = (dispatchId: string): void => {
    showInPanel(dispatchId);
    options.onStart?.(dispatchId);
  };
  return dispatcher.run(request, { ...options, onStart });
}

/** Tries again for as long as the user cures what went wrong, so that what they typed is not lost. */
export async function withCures<T>(
  { showError }: Pick<Services, "showError">,
  attempt: () => Promise<T>,
): Promise<T | undefined> {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(await showError(error))) return undefined;
    }
  }
}

export function createLaunch(parts: LaunchParts): Services["launch"] {
  return (request, options) => withCures(parts, () => runInPanel(parts, request, options));
}
