import * as vscode from "vscode";
import { hasCopilot, PICKER_NEEDS_COPILOT } from "./empty-picker.ts";

const STATE_KEY = "chatPickedPi";
const INTERVAL_MS = 1000;

/**
 * With no earlier choice, a chat's input picks a model only when the list of models changes, and until then every
 * request fails. Nothing tells an extension that an input has opened. So `announce` is called each second in which the
 * user is active, until a request has come with a model or Copilot is there to be the editor's fallback.
 */
export function promptPicker(
  { globalState, subscriptions }: vscode.ExtensionContext,
  announce: () => void,
): (picked: { isPi: boolean }) => void {
  let needed = !PICKER_NEEDS_COPILOT && globalState.get(STATE_KEY) !== true;
  let timer: NodeJS.Timeout | undefined;
  let ticks = 0;

  function schedule(): void {
    clearTimeout(timer);
    if (needed && vscode.window.state.active) timer = setTimeout(() => void tick(), INTERVAL_MS);
  }

  async function tick(): Promise<void> {
    // Copilot may still be starting, so it is asked again, ever more rarely.
    if (Number.isInteger(Math.log2(++ticks)) && (await hasCopilot())) needed = false;
    if (needed) announce();
    schedule();
  }

  function stop(): void {
    needed = false;
    clearTimeout(timer);
  }

  subscriptions.push(vscode.window.onDidChangeWindowState(schedule), { dispose: stop });
  schedule();
  return ({ isPi }) => {
    // The editor restores that choice in later windows. Another vendor's model may be gone by then.
    if (needed && isPi) void globalState.update(STATE_KEY, true);
    stop();
  };
}
