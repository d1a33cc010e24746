import { setTimeout as delay } from "node:timers/promises";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Inventory } from "../protocol/bridge.ts";
import { EDITOR_PROVIDER, type ModelInfo, modelName } from "../protocol/models.ts";
import type { Bridge } from "./state.ts";
import { foreignTools } from "./tools.ts";

/** As long as pi's own first prompt waits for an MCP server. */
const CONNECT_MS = 10_000;

export async function takeInventory(bridge: Bridge, ctx: ExtensionContext, settled: boolean): Promise<Inventory> {
  const { pi } = bridge;
  if (settled) await toolsConnected(pi);
  const foreign = foreignTools(bridge);
  const usable = (name: string): boolean => !foreign.has(name) && !bridge.hostTools.has(name);
  const models = ctx.modelRegistry.getAvailable().filter(({ provider }) => provider !== EDITOR_PROVIDER);
  const { defaultProvider, defaultModel } = pi.getSettings();
  return {
    models: models.map((model) => describe(ctx, model)),
    ownPick: ctx.model && modelName(ctx.model),
    savedDefault: { provider: defaultProvider, model: defaultModel },
    tools: pi.getAllTools().flatMap(({ name, exposure }) => (usable(name) && exposure !== "hidden" ? [name] : [])),
    defaultTools: pi.getActiveTools().filter(usable),
    skills: pi.getCommands().flatMap(({ source, name }) => (source === "skill" ? [name.replace(/^skill:/, "")] : [])),
    prompts: pi
      .getCommands()
      .flatMap(({ source, name, sourceInfo }) => (source === "prompt" ? [{ name, file: sourceInfo.path }] : [])),
    projectTrusted: ctx.isProjectTrusted(),
  };
}

async function toolsConnected(pi: Partial<ExtensionAPI>): Promise<void> {
  // Before pi could say what is pending, a pause is all that there is.
  const pending = pi.getPendingNamespaces?.().map(({ ready }) => ready) ?? [delay(CONNECT_MS / 5)];
  await Promise.race([Promise.allSettled(pending), delay(CONNECT_MS, undefined, { ref: false })]);
}

function describe({ modelRegistry }: ExtensionContext, model: Model<Api>): ModelInfo {
  const { provider, id, name, contextWindow, maxTokens, input, cost, rank } = model;
  const subscribed =
    modelRegistry.isUsingOAuth(model) && modelRegistry.getProvider(provider)?.auth.oauth?.isSubscription;
  const paid = subscribed ? "subscription" : "priced";
  const pricing = cost.input > 0 || cost.output > 0 ? paid : "unpriced";
  const images = input.includes("image");
  return { provider, id, name, contextWindow, maxOutputTokens: maxTokens, images, pricing, rank };
}
