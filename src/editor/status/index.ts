import * as vscode from "vscode";
import type { RunEvent } from "../../protocol/run-events.ts";
import { dispatchStatus, findRun, isLive } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import type { Panel } from "../panel/index.ts";
import type { Services } from "../services.ts";
import { describeWait, endingOf, statusLine, type Ending } from "./wording.ts";

/** A burst of endings gets one notification, and one more if any of them went wrong. */
const QUIET_MS = 10_000;
const REDRAW_MS = 100;
const VISIBLE_EVENTS = new Set<RunEvent["type"]>([
  "planned",
  "queued",
  "started",
  "spent",
  "ended",
  "asked",
  "answered",
]);

export interface StatusBar {
  /** The caller reports the end of this dispatch itself. A later Continue or Retry is reported here again. */
  claim(dispatchId: string): void;
}

export function registerStatus({ context, store }: Pick<Services, "context" | "store">, panel: Panel): StatusBar {
  const item = vscode.window.createStatusBarItem("subagent.status", vscode.StatusBarAlignment.Left);
  item.name = "Subagents";
  const claimed = new Set<string>();
  const quietUntil = { good: 0, bad: 0 };
  let unseen: Ending | undefined;
  let timer: NodeJS.Timeout | undefined;

  function redraw(): void {
    timer = undefined;
    const line = statusLine(store.live(), unseen);
    if (!line) return item.hide();
    item.text = line.text;
    item.tooltip = line.tooltip;
    item.backgroundColor = line.urgent ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.command = { title: "Show Run", command: "subagent.showRun", arguments: line.target };
    item.show();
  }

  function redrawSoon(): void {
    timer ??= setTimeout(redraw, REDRAW_MS);
  }

  function seen(dispatchId: string): void {
    if (unseen?.dispatchId !== dispatchId) return;
    unseen = undefined;
    redrawSoon();
  }

  function ended(dispatch: DispatchState): void {
    if (claimed.delete(dispatch.id) || panel.isInSight(dispatch.id) || dispatchStatus(dispatch) === "cancelled") return;
    unseen = endingOf(dispatch);
    const { label, title, trouble } = unseen;
    const kind = trouble ? "bad" : "good";
    if (Date.now() < quietUntil[kind]) return;
    quietUntil[kind] = Date.now() + QUIET_MS;
    void notify(trouble ? `${label}: ${title} — ${trouble}` : `${label}: ${title}`, kind === "bad", dispatch.id);
  }

  context.subscriptions.push(
    item,
    { dispose: () => clearTimeout(timer) },
    panel.onDidShow(seen),
    store.onForget(seen),
    store.subscribe((event, dispatch) => {
      if (!VISIBLE_EVENTS.has(event.type)) return;
      redrawSoon();
      if (event.type === "ended" && !isLive(dispatch)) ended(dispatch);
      if (event.type !== "asked" || panel.isInSight(dispatch.id)) return;
      const run = findRun(dispatch, event.runId);
      if (run) void notify(`${describeWait(run)}.`, false, dispatch.id, run.id);
    }),
  );
  return { claim: (dispatchId) => void claimed.add(dispatchId) };
}

async function notify(message: string, warn: boolean, ...target: string[]): Promise<void> {
  const show = warn ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;
  if (await show(message, "Show Run")) await vscode.commands.executeCommand("subagent.showRun", ...target);
}
