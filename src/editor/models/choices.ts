import * as vscode from "vscode";
import { winners } from "../../agents/lookup.ts";
import { matchModels, modelWish } from "../../policy/model.ts";
import { EDITOR_PROVIDER } from "../../protocol/models.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";

/** Model choices go to the user's settings: one from the repository would not count. */
async function saveDefaultModel(model: string | undefined): Promise<void> {
  await vscode.workspace.getConfiguration("subagent").update("defaultModel", model, vscode.ConfigurationTarget.Global);
}

export async function saveAgentModels(agents: readonly string[], model: string | undefined): Promise<void> {
  const configuration = vscode.workspace.getConfiguration("subagent");
  const saved = configuration.inspect<Record<string, string>>("agentModels")?.globalValue;
  const entries = [...Object.entries(saved ?? {}), ...agents.map((name) => [name, model])];
  await configuration.update("agentModels", Object.fromEntries(entries), vscode.ConfigurationTarget.Global);
}

/** The agents whose own model matches none that pi can reach. */
export async function strandedAgents({
  catalog,
  settings,
  models,
}: Pick<Services, "catalog" | "settings" | "models">): Promise<string[]> {
  const [folder] = workspaceFolders();
  const { agents } = await catalog.list(folder);
  const current = settings(folder);
  const reachable = models.remembered()?.models ?? [];
  const stranded = winners(agents).filter((agent) => {
    const { origin, pattern = "" } = modelWish({ agent, settings: current, savedDefault: {} });
    const own = (origin === "file" || origin === "agentModels") && !pattern.startsWith(`${EDITOR_PROVIDER}/`);
    return own && matchModels(pattern, reachable).matches.length === 0;
  });
  return stranded.map(({ name }) => name);
}

/** Returns whether the user chose. */
export async function selectDefaultModel({ models }: Pick<Services, "models">): Promise<boolean> {
  const model = await models.pick("Default model for agents");
  if (model) await saveDefaultModel(model);
  return model !== undefined;
}
