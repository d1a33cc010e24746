import * as vscode from "vscode";
import type { Ledger } from "../../ledger/ledger.ts";
import { midnight } from "../../ledger/selection.ts";
import { messageOf } from "../../protocol/errors.ts";
import {
  DEFAULT_FILTER,
  type FromLedgerPage,
  fromLedgerPageSchema,
  type LedgerView,
  type Query,
  type ToLedgerPage,
} from "../../protocol/ledger.ts";
import type { Services } from "../services.ts";
import { loadPage } from "../webview.ts";
import { Watch } from "./watch.ts";

/** The ledger's tab. While it is in sight, it follows this window's runs and every other window's journal. */
export class LedgerPage {
  readonly tab: vscode.WebviewPanel;
  query: Query = DEFAULT_FILTER;
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #watch: Watch;
  #view: LedgerView | undefined;
  /** What `#view` was made from. */
  #inputs: unknown[] = [];
  #ready = false;
  #revealTimeline = false;

  constructor(tab: vscode.WebviewPanel, services: Services, ledger: Ledger) {
    this.tab = tab;
    tab.iconPath = new vscode.ThemeIcon("graph");
    this.#services = services;
    this.#ledger = ledger;
    this.#watch = new Watch(services.store, () => this.#update());
    const listeners = [
      this.#watch,
      tab.webview.onDidReceiveMessage((raw) => {
        const message = fromLedgerPageSchema.safeParse(raw).data;
        if (message) void this.#receive(message);
      }),
      tab.onDidChangeViewState(() => {
        this.#ready &&= tab.visible;
        this.#watch.setActive(tab.visible);
      }),
      services.store.onForget(() => this.refresh()),
    ];
    tab.onDidDispose(() => {
      this.#ready = false;
      vscode.Disposable.from(...listeners).dispose();
    });
    loadPage(tab.webview, services.context.extensionUri, "ledger", "Subagent Ledger");
    // The journals are read while the page loads.
    this.#watch.setActive(tab.visible);
  }

  refresh(): void {
    this.#inputs = [];
    this.#watch.now();
  }

  showTimeline(dispatchId: string | undefined): void {
    this.query = { ...this.query, dispatchId };
    this.#revealTimeline = true;
    this.refresh();
  }

  async #receive(message: FromLedgerPage): Promise<void> {
    switch (message.type) {
      case "ready":
        this.#ready = true;
        if (message.saved && this.query === DEFAULT_FILTER) this.query = message.saved;
        this.#send();
        return this.#watch.now();
      case "query":
        this.query = message.query;
        return this.refresh();
      case "open":
        return vscode.commands.executeCommand("subagent.showRun", message.dispatchId, message.runId);
      case "export":
        return vscode.commands.executeCommand("subagent.exportLedger");
      case "reset": {
        const detail = "This workspace's figures start again from now. Runs and their transcripts are kept.";
        const sure = await vscode.window.showWarningMessage("Reset the ledger?", { modal: true, detail }, "Reset");
        if (sure) await vscode.commands.executeCommand("subagent.resetLedger");
      }
    }
  }

  async #update(): Promise<void> {
    const { query } = this;
    try {
      const accounts = await this.#ledger.accounts(query.scope);
      const inputs = [query, midnight(Date.now()), ...accounts];
      const same =
        inputs.length === this.#inputs.length && inputs.every((input, index) => input === this.#inputs[index]);
      // A running lane grows with the clock.
      if (same && !this.#view?.timeline?.lanes.some(({ status }) => status === "running")) return;
      this.#inputs = inputs;
      this.#view = await this.#ledger.view(query, accounts);
      this.#send();
    } catch (error) {
      if (this.#view) this.#services.log.error("The ledger could not be read.", error);
      this.#view = undefined;
      this.#inputs = [];
      this.#post({ type: "error", message: `The ledger could not be read: ${messageOf(error)}` });
    }
  }

  #send(): void {
    if (!this.#ready || this.#view?.query !== this.query) return;
    this.#post({ type: "view", view: this.#view });
    if (this.#revealTimeline) this.#post({ type: "reveal-timeline" });
    this.#revealTimeline = false;
  }

  #post(message: ToLedgerPage): void {
    if (this.#ready) void this.tab.webview.postMessage(message);
  }
}
