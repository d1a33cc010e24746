import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Api, Model } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { piAgentDir } from "../pi/paths.ts";
import type { Inventory } from "../protocol/bridge.ts";
import { EDITOR_PROVIDER, type ModelInfo, modelName } from "../protocol/models.ts";
import { matchesTool } from "../protocol/tools.ts";
import type { Bridge } from "./state.ts";
import { foreignTools } from "./tools.ts";

/** As long as pi's own first prompt waits for an MCP server. */
const CONNECT_MS = 10_000;
const POLL_MS = 25;

export async function takeInventory(
  bridge: Bridge,
  ctx: ExtensionContext,
  awaited: readonly string[],
): Promise<Inventory> {
  const { pi } = bridge;
  await toolsConnected(pi, awaited);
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

/** pi does not say which servers are still connecting, so they have until a fixed time after boot. */
async function toolsConnected(pi: ExtensionAPI, awaited: readonly string[]): Promise<void> {
  const arrived = (pattern: string): boolean => pi.getAllTools().some(({ name }) => matchesTool(pattern, name));
  if (awaited.length === 0 || !hasMcpServers(pi)) return;
  while (process.uptime() * 1000 < CONNECT_MS && !awaited.every(arrived)) await delay(POLL_MS);
}

function hasMcpServers(pi: ExtensionAPI): boolean {
  const files = [join(piAgentDir(), "mcp.json"), join(".pi", "mcp.json")];
  return files.some((file) => existsSync(file)) || pi.getMcpServers().length > 0;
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
