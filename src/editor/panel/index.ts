import * as vscode from "vscode";
import * as z from "zod";
import { SubagentError } from "../../protocol/errors.ts";
import type { DispatchState } from "../../run/state.ts";
import { registerCommands } from "../commands/register.ts";
import type { Parts } from "./actions.ts";
import { closeDeadTabs } from "./dead-tabs.ts";
import { pickLive } from "./pick-live.ts";
import { RunPanel, TITLE, type PanelServices } from "./run-panel.ts";
import { registerWholeTexts } from "./whole-text.ts";

const VIEW_TYPE = "subagent.panel";
/** Opening a tab takes processor time, which a dispatch needs first to get its request out. */
const HEAD_START_MS = 40;
const pageStateSchema = z.object({ dispatchId: z.string() });

export interface Panel {
  isInSight(dispatchId: string): boolean;
  /** A dispatch has come into sight. */
  onDidShow: vscode.Event<string>;
}

interface History {
  load(dispatchId: string): Promise<DispatchState | undefined>;
}

export function registerPanel(services: PanelServices, { history, ...parts }: Parts & { history: History }): Panel {
  const { context, store } = services;
  const shown = new vscode.EventEmitter<string>();
  let panel: RunPanel | undefined;
  let latestId: string | undefined;
  let requests = 0;
  let reviving = 0;

  function attach(tab: vscode.WebviewPanel): RunPanel {
    tab.onDidDispose(() => (panel = undefined));
    return new RunPanel(tab, { ...services, ...parts }, (id) => shown.fire(id));
  }

  async function load(id: string | undefined): Promise<DispatchState | undefined> {
    return id === undefined ? undefined : history.load(id);
  }

  async function show(asked: string | undefined, runId: string | undefined): Promise<void> {
    const live = store.live();
    const id = asked ?? (live.length > 0 ? await pickLive(live) : (panel?.dispatchId ?? latestId));
    if (id === undefined && live.length > 0) return;
    const request = ++requests;
    const preserveFocus = live.some((dispatch) => dispatch.id === asked && isStarting(dispatch));
    if (preserveFocus) await new Promise((resolve) => setTimeout(resolve, HEAD_START_MS));
    const loaded = await load(id);
    if (request !== requests) return;
    if (!loaded && asked !== undefined) throw new SubagentError("unavailable", "This run is no longer stored.");

    const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus };
    const options = { retainContextWhenHidden: true, enableFindWidget: true };
    if (panel) panel.tab.reveal(undefined, preserveFocus);
    panel ??= attach(vscode.window.createWebviewPanel(VIEW_TYPE, TITLE, beside, options));
    panel.show(loaded, runId);
  }

  registerCommands(services, {
    showRun: (dispatchId: unknown, runId: unknown) => show(asString(dispatchId), asString(runId)),
  });
  context.subscriptions.push(
    shown,
    registerWholeTexts(store),
    closeDeadTabs(VIEW_TYPE, () => reviving > 0 || (panel?.tab.visible ?? false)),
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      async deserializeWebviewPanel(tab, state: unknown) {
        let closed = false;
        tab.onDidDispose(() => (closed = true));
        reviving++;
        const dispatch = await load(pageStateSchema.safeParse(state).data?.dispatchId).catch(() => undefined);
        reviving--;
        if (closed) return;
        // A tab is revived only when first seen, by which time a run may have opened another.
        panel?.tab.dispose();
        panel = attach(tab);
        panel.show(dispatch);
      },
    }),
    store.subscribe((event) => {
      if (event.type === "dispatched") latestId = event.plan.id;
    }),
    store.onForget((id) => {
      if (panel?.dispatchId === id) panel.show(undefined);
    }),
  );

  return { isInSight: (id) => panel?.dispatchId === id && panel.tab.visible, onDidShow: shown.event };
}

function isStarting({ runs }: DispatchState): boolean {
  return runs.every(({ items, questions }) => questions.length === 0 && items.every(({ kind }) => kind === "prompt"));
}

function asString(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}
