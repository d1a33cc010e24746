import type * as vscode from "vscode";
import type { Catalog, Definition } from "../agents/definition.ts";
import type { Dispatcher, DispatchOptions } from "../dispatch/contract.ts";
import type { Settings } from "../policy/settings.ts";
import type { DispatchResult } from "../protocol/api.ts";
import type { Link, Target } from "../protocol/links.ts";
import type { Inventory } from "../protocol/bridge.ts";
import type { ModelRequest, ModelResult, ModelStream } from "../protocol/models.ts";
import type { Cure } from "../protocol/cure.ts";
import type { RunState } from "../run/state.ts";
import type { RunStore } from "../run/store.ts";

/** What this window has, before any surface is built. A surface takes the parts that it needs with `Pick`. */
export interface Services {
  context: vscode.ExtensionContext;
  log: vscode.LogOutputChannel;
  /** This workspace's folder under `globalStorageUri`/workspaces. It may not exist yet. */
  storage: string;
  settings(folder?: string): Settings;
  catalog: Catalog;
  store: RunStore;
  dispatcher: Dispatcher;
  approvals: Approvals;
  models: Models;
  /** Shows an error with its next step. Resolves true if the user cured it, so that trying again may work. */
  showError(error: unknown): Promise<boolean>;
  applyCure(cure: Cure): Promise<boolean>;
  /** The buttons for a cure: whatever may be quicker, then the cure itself. */
  remedies(cure: Cure): Promise<Remedy[]>;
  /** Dispatches for the user: shows the panel, and any error with its cure. Undefined if nothing started. */
  launch(request: unknown, options?: DispatchOptions): Promise<DispatchResult | undefined>;
}

/** `apply` resolves true where trying again may now work. */
export type Remedy = [label: string, apply: () => Promise<boolean>];

export interface Approvals {
  isApproved(definition: Pick<Definition, "file" | "hash">): boolean;
  approve(definition: Pick<Definition, "file" | "hash">): Promise<void>;
  revoke(file: string): Promise<void>;
  onDidChange: vscode.Event<void>;
}

export type KnownModels = Pick<Inventory, "models" | "ownPick" | "savedDefault">;

export interface Models {
  /** `provider/id` of the models last seen reachable. Starts nothing. */
  known(): string[];
  /** What pi last said of its models, in this window or an earlier one. Starts nothing. */
  remembered(): KnownModels | undefined;
  /** Asks pi, starting it if it must. Rejects in Restricted Mode. */
  refresh(): Promise<Inventory>;
  onDidChange: vscode.Event<void>;
  /** Sends one request to a pi model, through a spare. */
  call(request: ModelRequest, stream: ModelStream): Promise<ModelResult>;
  /** Lets the user choose a reachable model, starting pi if it must. */
  pick(title: string): Promise<string | undefined>;
}

export interface Links {
  find(text: string, run: RunState): Promise<Link[]>;
  /** Opens the code beside the panel, wherever it has moved since the run wrote of it. */
  open(runId: string, target: Target): Promise<void>;
  /** The code that a hover shows. */
  preview(runId: string, target: Target): Promise<string | undefined>;
}
