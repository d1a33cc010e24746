import * as vscode from "vscode";
import type { Services } from "../services.ts";

/** Registers commands whose errors are shown with their next step. */
export function registerCommands(
  { context, showError }: Pick<Services, "context" | "showError">,
  commands: Record<string, (...args: never[]) => unknown>,
): void {
  for (const [name, command] of Object.entries(commands)) {
    const guarded = async (...args: never[]): Promise<unknown> => {
      try {
        return await command(...args);
      } catch (error) {
        return void showError(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`subagent.${name}`, guarded));
  }
}
