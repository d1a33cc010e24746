import { THINKING_LEVELS, type ThinkingLevel } from "../protocol/thinking.ts";
import type { Inventory } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import { type ModelInfo, modelName } from "../protocol/models.ts";
import type { Settings } from "./settings.ts";

/** The model that an agent is meant to have, as a pattern, and who said so. */
export interface ModelWish {
  pattern?: string;
  origin: "call" | "agentModels" | "file" | "defaultModel" | "caller" | "pi" | "pi's pick";
}

export const MODEL_ORIGINS: Record<ModelWish["origin"], string> = {
  call: "the request",
  agentModels: "subagent.agentModels",
  file: "its file",
  defaultModel: "subagent.defaultModel",
  caller: "its caller",
  pi: "pi's default",
  "pi's pick": "pi's own pick",
};

export interface ModelSources {
  agent: { name: string; model?: string };
  call?: string;
  caller?: string;
  settings: Pick<Settings, "agentModels" | "defaultModel">;
  savedDefault: Inventory["savedDefault"];
}

export function modelWish({ agent, call, caller, settings, savedDefault }: ModelSources): ModelWish {
  const { provider, model } = savedDefault;
  const order: [ModelWish["origin"], string | undefined][] = [
    ["call", call],
    ["agentModels", Object.hasOwn(settings.agentModels, agent.name) ? settings.agentModels[agent.name] : undefined],
    ["file", agent.model],
    ["defaultModel", settings.defaultModel],
    ["caller", caller],
    ["pi", model && provider ? `${provider}/${model}` : model],
  ];
  // `inherit` in the call or the setting passes over whatever else is particular to this agent.
  const inherits =
    order
      .find(([, pattern]) => pattern)?.[1]
      ?.trim()
      .toLowerCase() === "inherit";
  const named = order.slice(inherits ? 3 : 0).find(([, pattern]) => pattern && pattern.toLowerCase() !== "inherit");
  return named ? { origin: named[0], pattern: named[1] } : { origin: "pi's pick" };
}

export function noModelError(): SubagentError {
  return new SubagentError("unavailable", "No model is available: pi is not logged in to any provider.", {
    kind: "login",
  });
}

/** Only models that the user can reach are candidates, and nothing is swapped for a pattern that matches none. */
export function chooseModel(
  agent: string,
  wish: ModelWish,
  { models, ownPick, savedDefault }: Pick<Inventory, "models" | "ownPick" | "savedDefault">,
): { model: ModelInfo; thinking?: ThinkingLevel } {
  if (models.length === 0) throw noModelError();
  const pattern = wish.pattern ?? ownPick ?? "";
  // pi's saved default is an id, never a fragment of one.
  const { matches, thinking } = matchModels(pattern, models, wish.origin !== "pi");
  const preferred =
    matches.length === 1 ? matches[0] : matches.find(({ provider }) => provider === savedDefault.provider);
  if (preferred) return { model: preferred, thinking };

  const candidates = matches.map(modelName);
  const own = wish.origin === "file" || wish.origin === "agentModels";
  const fault = candidates.length > 0 ? `could be ${candidates.join(" or ")}` : "is not one that you can reach";
  const message = `The model for ${agent}, "${pattern}" from ${MODEL_ORIGINS[wish.origin]}, ${fault}.`;
  const cure = { kind: "choose-model", agent: own ? agent : undefined, candidates } as const;
  throw new SubagentError(
    "unavailable",
    message,
    wish.origin === "call" || wish.origin === "caller" ? undefined : cure,
  );
}

/** By pi's rules for a pattern, the best match of each provider that has one. */
export function matchModels(
  pattern: string,
  models: readonly ModelInfo[],
  partial = true,
): { matches: ModelInfo[]; thinking?: ThinkingLevel } {
  const text = pattern.trim().toLowerCase();
  const matches = text ? findMatches(text, models, partial) : [];
  const thinking = THINKING_LEVELS.find((level) => text.endsWith(`:${level}`));
  if (matches.length > 0 || !thinking) return { matches };
  return { matches: findMatches(text.slice(0, -thinking.length - 1), models, partial), thinking };
}

function findMatches(text: string, models: readonly ModelInfo[], partial: boolean): ModelInfo[] {
  const exact = models.find((model) => modelName(model).toLowerCase() === text);
  if (exact) return [exact];
  const byId = models.filter(({ id }) => id.toLowerCase() === text);
  if (!partial) return byId.filter(() => !text.includes("/"));

  const provider = models.find((model) => text.startsWith(`${model.provider.toLowerCase()}/`))?.provider;
  if (!provider && byId.length > 0) return byId;
  const fragment = provider ? text.slice(provider.length + 1) : text;
  const pool = models.filter((model) => (provider ?? model.provider) === model.provider);
  const near = pool.filter(({ id, name }) => fragment && `${id}\n${name}`.toLowerCase().includes(fragment));
  const best = [...Map.groupBy(near.toSorted(byPreference), (model) => model.provider).values()];
  return near.length > 0 ? best.flatMap((group) => group.slice(0, 1)) : byId;
}

/** Lowest rank, then an alias before a dated version, then the highest id. */
function byPreference(a: ModelInfo, b: ModelInfo): number {
  const dated = ({ id }: ModelInfo): number => Number(/-\d{8}$/.test(id));
  return (a.rank ?? 0) - (b.rank ?? 0) || dated(a) - dated(b) || b.id.localeCompare(a.id);
}
