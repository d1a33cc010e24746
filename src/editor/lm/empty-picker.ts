import * as vscode from "vscode";
import { registerCommands } from "../commands/register.ts";
import type { Services } from "../services.ts";
import { DEFAULT_ID, OPEN_CHAT, PI_VENDOR } from "./names.ts";

/** In 1.109 the chat's picker lists no model, and picks none, unless Copilot's are there. In 1.114 it does both. */
export const PICKER_NEEDS_COPILOT = Number(vscode.version.split(".")[1]) < 114;

/**
 * Only the command that opens the Chat view can get round an empty picker, and it takes the keyboard. So it waits for
 * the window's first Space or Enter in that view, which the manifest binds. Returns the function that those keys call.
 */
export function fillEmptyPicker(services: Pick<Services, "context" | "showError">): () => Promise<void> {
  const bindKeys = (bound: boolean): Thenable<unknown> =>
    vscode.commands.executeCommand("setContext", "subagent.chatLacksModel", bound);
  let picking: Promise<void> | undefined;

  async function pick(): Promise<void> {
    if (!PICKER_NEEDS_COPILOT) return;
    try {
      if (await hasCopilot()) return;
      await vscode.commands.executeCommand(OPEN_CHAT, { modelSelector: { vendor: PI_VENDOR, id: DEFAULT_ID } });
    } finally {
      await bindKeys(false);
    }
  }

  const pickChatModel = (): Promise<void> => (picking ??= pick());
  registerCommands(services, { pickChatModel });
  if (PICKER_NEEDS_COPILOT) void bindKeys(true);
  return pickChatModel;
}

export async function hasCopilot(): Promise<boolean> {
  return (await vscode.lm.selectChatModels({ vendor: "copilot" }).then(undefined, () => [])).length > 0;
}
