import * as vscode from "vscode";
import { messageOf } from "../../protocol/errors.ts";
import { pageMessageSchema, type HostMessage } from "../../protocol/panel.ts";
import { headline } from "../../run/format.ts";
import type { DispatchState } from "../../run/state.ts";
import type { Services } from "../services.ts";
import { loadPage } from "../webview.ts";
import { perform, type Page, type Parts } from "./actions.ts";
import { Feed } from "./feed.ts";
import { watchLinks } from "./linker.ts";

export type PanelServices = Pick<Services, "context" | "log" | "store" | "dispatcher" | "showError" | "applyCure">;

export const TITLE = "Subagent Run";

/** One editor tab, which shows one dispatch at a time. It is fed only while it is in sight. */
export class RunPanel implements Page {
  readonly tab: vscode.WebviewPanel;
  readonly #services: PanelServices & Parts;
  readonly #onSeen: (dispatchId: string) => void;
  #shown: { id: string; feed: Feed; resources: vscode.Disposable } | undefined;
  #runToReveal: string | undefined;
  #ready = false;
  #visible: boolean;

  constructor(tab: vscode.WebviewPanel, services: PanelServices & Parts, onSeen: (dispatchId: string) => void) {
    this.tab = tab;
    this.#services = services;
    this.#onSeen = onSeen;
    this.#visible = tab.visible;
    const { extensionUri } = services.context;
    tab.iconPath = vscode.Uri.joinPath(extensionUri, "media", "icon.png");
    tab.webview.onDidReceiveMessage((message) => this.#receive(message).catch((error) => services.showError(error)));
    tab.onDidChangeViewState(() => {
      if (tab.visible === this.#visible) return;
      this.#visible = tab.visible;
      this.#sync();
    });
    tab.onDidDispose(() => {
      this.#ready = false;
      this.#release();
    });
    loadPage(tab.webview, extensionUri, "panel", TITLE);
  }

  get dispatchId(): string | undefined {
    return this.#shown?.id;
  }

  show(dispatch: DispatchState | undefined, runId?: string): void {
    this.#runToReveal = runId;
    const feed = dispatch?.id === this.dispatchId ? this.#shown?.feed : undefined;
    this.#release();
    if (dispatch) this.#adopt(dispatch, feed);
    this.tab.title = headline(dispatch?.title ?? "", 32) || TITLE;
    this.#sync();
  }

  post(message: HostMessage<DispatchState>): void {
    // The tab may have been closed while a preview or a follow-up was under way.
    if (this.#ready) void this.tab.webview.postMessage(message);
  }

  expand(runId: string, callId: string): void {
    this.#shown?.feed.expand(runId, callId);
  }

  #adopt(dispatch: DispatchState, keptFeed: Feed | undefined): void {
    const { store, review, changes, log } = this.#services;
    const { id } = dispatch;
    const feed = keptFeed ?? new Feed(store, id, (message) => this.post(message));
    const resources = vscode.Disposable.from(store.hold(id), watchLinks(this.#services, review.links, id));
    this.#shown = { id, feed, resources };
    for (const part of [review, changes]) {
      void (async () => part.onOpen(dispatch))().catch((error: unknown) => log.error(messageOf(error)));
    }
  }

  #release(): void {
    this.#shown?.feed.stop();
    this.#shown?.resources.dispose();
    this.#shown = undefined;
  }

  #sync(): void {
    if (this.#visible && this.#shown) this.#onSeen(this.#shown.id);
    if (!this.#ready || !this.#visible) return this.#shown?.feed.stop();
    if (this.#shown) this.#shown.feed.start();
    else this.post({ type: "snapshot", dispatch: undefined, now: Date.now() });
    if (this.#runToReveal !== undefined) this.post({ type: "reveal", runId: this.#runToReveal });
    this.#runToReveal = undefined;
  }

  async #receive(unchecked: unknown): Promise<void> {
    const message = pageMessageSchema.parse(unchecked);
    if (message.type === "action") {
      const dispatch = this.#services.store.get(message.dispatchId);
      if (dispatch) await perform(message.action, dispatch, this, this.#services);
    } else if (message.type === "run-agent") {
      await vscode.commands.executeCommand("subagent.run");
    } else {
      this.#ready = true;
      this.#sync();
    }
  }
}
