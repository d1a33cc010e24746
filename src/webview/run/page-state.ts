import { signal, type Signal } from "@preact/signals";
import type { PageMessage, PanelAction } from "../../protocol/panel.ts";
import type { DispatchState } from "../../run/state.ts";

declare function acquireVsCodeApi(): { postMessage(message: PageMessage): void; setState(state: object): void };

export const host = acquireVsCodeApi();

/** Null until the host has said what to show. */
export const shown = signal<DispatchState | undefined | null>(null);

/** The host's time, moved on once a second. */
export const now = signal(Date.now());

export function act(action: PanelAction): void {
  const dispatchId = shown.peek()?.id;
  if (dispatchId !== undefined) host.postMessage({ type: "action", dispatchId, action });
}

/** What the reader typed or chose outlives the element, which goes when a card folds or another dispatch is shown. */
function remembered<T>(): (id: string) => Signal<T | undefined> {
  const signals = new Map<string, Signal<T | undefined>>();
  return (id) => {
    const found = signals.get(id) ?? signal<T>();
    signals.set(id, found);
    return found;
  };
}

export const draftOf = remembered<string>();
export const chosenOpen = remembered<boolean>();
