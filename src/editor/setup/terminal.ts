import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Pi } from "../../pi/runtime.ts";

export interface PiTerminal {
  name: string;
  cwd?: string;
  args: string[];
  /** Shown before pi starts. */
  message?: string;
}

/** Opens the same pi that agents use, as the terminal's own program: no shell reads its path or arguments. */
export async function openPiTerminal(
  { locator }: Pi,
  { name, cwd = homedir(), args, message }: PiTerminal,
): Promise<vscode.Terminal> {
  const command = await locator.locate();
  const shell = { shellPath: command.file, shellArgs: [...command.args, ...args], env: command.env };
  const terminal = vscode.window.createTerminal({ name, cwd, message, isTransient: true, ...shell });
  terminal.show();
  return terminal;
}
