import { homedir } from "node:os";
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import * as z from "zod/mini";
import { spareKey } from "../../dispatch/plan.ts";
import type { Consent, EditorPort } from "../../dispatch/ports.ts";
import type { Booted } from "../../pi/launcher.ts";
import type { Spares } from "../../pi/spares.ts";
import { type Inventory, inventorySchema } from "../../protocol/bridge.ts";
import { noModelError } from "../../policy/model.ts";
import { type ModelInfo, modelName } from "../../protocol/models.ts";
import { formatTokens } from "../../run/format.ts";
import { inert } from "../inert.ts";
import type { KnownModels, Models } from "../services.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { workspaceFolders } from "../workspace.ts";

const STATE_KEY = "models";
const knownSchema = z.pick(inventorySchema, { models: true, ownPick: true, savedDefault: true });
const PRICING = { priced: "", unpriced: "cost unknown", subscription: "subscription" };

export interface ModelParts {
  context: vscode.ExtensionContext;
  spares: Spares;
  consent: Consent;
  editor: EditorPort;
}

export function createModels({ context, spares, consent, editor }: ModelParts): Models {
  const changed = new vscode.EventEmitter<void>();
  let latest: KnownModels | undefined;
  const remembered = (): KnownModels | undefined =>
    (latest ??= knownSchema.safeParse(context.globalState.get(STATE_KEY)).data);

  function remember({ models, ownPick, savedDefault }: KnownModels): void {
    const known = JSON.parse(JSON.stringify({ models, ownPick, savedDefault })) as KnownModels;
    if (isDeepStrictEqual(known, remembered())) return;
    latest = known;
    void context.globalState.update(STATE_KEY, known);
    changed.fire();
  }
  context.subscriptions.push(changed, spares.onBoot(remember));

  /** The spare stays, since whoever asks about models is about to use one. */
  async function consult<T>(signal: AbortSignal | undefined, ask: (spare: Booted) => Promise<T> | T): Promise<T> {
    checkTrusted();
    const key = spareKey({ consent }, workspaceFolders()[0] ?? homedir());
    return spares.consult(key, signal, ask).finally(() => spares.warm({ key }));
  }

  const refresh = (): Promise<Inventory> => consult(undefined, ({ inventory }) => inventory);

  async function choices(): Promise<(vscode.QuickPickItem & { model: string })[]> {
    const [{ models }, fromEditor] = await Promise.all([refresh(), editor.models()]);
    if (models.length + fromEditor.length === 0) throw noModelError();
    return [...models, ...fromEditor].map(toItem);
  }

  return {
    known: () => remembered()?.models.map(modelName) ?? [],
    remembered,
    refresh,
    onDidChange: changed.event,
    call: (request, stream) => consult(stream.signal, ({ child }) => child.bridge.call("complete", request, stream)),
    pick: async (title) =>
      (
        await vscode.window.showQuickPick(choices(), {
          title: inert(title),
          placeHolder: "Model",
          matchOnDescription: true,
        })
      )?.model,
  };
}

function toItem(model: ModelInfo): vscode.QuickPickItem & { model: string } {
  const facts = [
    model.name !== model.id && model.name,
    `${formatTokens(model.contextWindow)} context`,
    PRICING[model.pricing],
  ];
  return {
    label: inert(modelName(model)),
    description: inert(facts.filter(Boolean).join(" · ")),
    model: modelName(model),
  };
}
