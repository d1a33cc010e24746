import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./state.ts";

/**
 * Returns the function that gives the agent a text, which arrives as it is even if it starts with "/". The user's pi
 * extensions may steer the run, but cannot start work of their own before or after the task.
 */
export function controlInput(bridge: Bridge): (text: string) => void {
  let ownInputs = 0;
  let previous = Promise.resolve();
  const started = Promise.withResolvers<void>();

  bridge.pi.on("agent_start", () => {
    if (bridge.phase === "running") started.resolve();
  });

  bridge.pi.on("input", ({ streamingBehavior }) => {
    if (ownInputs > 0) ownInputs--;
    else if (bridge.phase !== "running" || streamingBehavior !== "steer") return { action: "handled" };
    return { action: "continue" };
  });

  return (text) => {
    void previous.then(() => {
      ownInputs++;
      bridge.pi.sendUserMessage(text, { deliverAs: "steer" });
    });
    // A steer must not overtake the task.
    previous = started.promise;
  };
}

/** Outside a run nobody is there to answer, and a dialog during boot makes pi exit. Such dialogs count as dismissed. */
export function silenceIdleDialogs(bridge: Bridge, ui: ExtensionUIContext): void {
  function whileRunning<A extends unknown[], R>(ask: (...args: A) => Promise<R>, dismissed: R) {
    return (...args: A): Promise<R> => (bridge.phase === "running" ? ask(...args) : Promise.resolve(dismissed));
  }
  ui.select = whileRunning(ui.select.bind(ui), undefined);
  ui.confirm = whileRunning(ui.confirm.bind(ui), false);
  ui.input = whileRunning(ui.input.bind(ui), undefined);
  ui.editor = whileRunning(ui.editor.bind(ui), undefined);
}
