import * as vscode from "vscode";
import { chooseModel, matchModels, modelWish, noModelError } from "../../policy/model.ts";
import type { Settings } from "../../policy/settings.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { type ModelInfo, modelName, type ModelResult } from "../../protocol/models.ts";
import type { Tally } from "../../protocol/run-events.ts";
import { NO_SPEND, priced, totalTokens } from "../../run/tally.ts";
import { registerCommands } from "../commands/register.ts";
import { inert } from "../inert.ts";
import type { KnownModels, Services } from "../services.ts";
import { withSignal } from "./cancellation.ts";
import { estimateTokens } from "./estimate.ts";
import { fromEditorMessages, toEditorReply } from "./messages.ts";
import { DEFAULT_ID, PI_VENDOR } from "./names.ts";

const ASSUMED = { contextWindow: 128_000, maxOutputTokens: 16_384, images: false };

type Parts = Pick<Services, "context" | "models" | "settings" | "showError">;
/** Without `isUserSelectable`, which the stable types lack, the picker hides a model. */
type Offer = vscode.LanguageModelChatInformation & { isUserSelectable: true };
type Listed = Omit<Offer, "version">;
type Recorder = (model: string, tally: Tally) => void;

/** Offers pi's models to the editor. Returns the function that makes the editor see their list as changed. */
export function registerPiProvider(parts: Parts, record: Recorder): () => void {
  const changed = new vscode.EventEmitter<void>();
  let edition = 1;
  const provider = {
    ...createPiProvider(parts, record, () => String(edition)),
    onDidChangeLanguageModelChatInformation: changed.event,
  };
  parts.context.subscriptions.push(
    changed,
    vscode.lm.registerLanguageModelChatProvider(PI_VENDOR, provider),
    parts.models.onDidChange(() => changed.fire()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("subagent.chatModels") && changed.fire(),
    ),
  );
  registerCommands(parts, { selectChatModels: () => selectChatModels(parts) });
  // On a fresh profile, the editor asks a provider for nothing until it reports a change.
  changed.fire();
  return () => {
    edition++;
    changed.fire();
  };
}

/** Listing the models starts no process, unless the user asked for the list. */
export function createPiProvider(
  { models, settings, showError }: Omit<Parts, "context">,
  record: Recorder,
  version = (): string => "1",
): vscode.LanguageModelChatProvider<Offer> {
  async function respond(
    ...[{ id }, messages, options, progress, token]: Parameters<
      vscode.LanguageModelChatProvider["provideLanguageModelChatResponse"]
    >
  ): Promise<void> {
    const model = await models.refresh().then((known) => resolve(id, known));
    const { system, ...conversation } = fromEditorMessages(messages);
    const tools = (options.tools ?? []).map(({ name, description, inputSchema }) => {
      return { name, description, parameters: { type: "object", properties: {}, ...inputSchema } };
    });
    // pi has no way to force a call that works with every provider.
    const demand = options.toolMode === vscode.LanguageModelChatToolMode.Required && "Answer with a tool call.";
    const prompt = [system, demand].filter(Boolean).join("\n\n");
    const request = { provider: model.provider, id: model.id, system: prompt, ...conversation, tools };

    let answered = false;
    const { error, ...spend } = await withSignal(token, (signal) =>
      models.call(request, {
        signal,
        onPart: (part) => {
          answered = true;
          progress.report(toEditorReply(part));
        },
      }),
    );
    const tally = tallyOf(spend, error !== undefined);
    if (answered || token.isCancellationRequested || totalTokens(tally) > 0)
      record(modelName(model), priced(tally, model));
    if (error !== undefined && !token.isCancellationRequested) throw new Error(error);
  }

  return {
    async provideLanguageModelChatInformation({ silent }) {
      if (!silent && vscode.workspace.isTrusted) await models.refresh().catch(showError);
      return offers(models.remembered(), settings()).map((each) => ({ ...each, version: version() }));
    },
    provideLanguageModelChatResponse: (...call) =>
      respond(...call).catch((error: unknown) => {
        if (call[4].isCancellationRequested) return;
        if (error instanceof SubagentError && error.cure) void showError(error);
        throw error;
      }),
    provideTokenCount: (_model, text) =>
      Promise.resolve(estimateTokens(typeof text === "string" ? text : fromEditorMessages([text]))),
  };
}

function resolve(id: string, known: KnownModels): ModelInfo {
  const agent = { name: "chat" };
  const call = id === DEFAULT_ID ? undefined : id;
  const wish = modelWish({ agent, call, settings: { agentModels: {} }, savedDefault: known.savedDefault });
  return chooseModel(agent.name, wish, known).model;
}

function offers(known: KnownModels | undefined, { chatModels, piDefault }: Settings): Listed[] {
  const opted = chatModels.flatMap((pattern) => {
    if (!known) return [offer(pattern, pattern)];
    return matchModels(pattern, known.models).matches.map((model) => offer(modelName(model), model.name, model));
  });
  return [defaultOffer(known, piDefault), ...new Map(opted.map((each) => [each.id, each])).values()];
}

/** There is always one, since chat calls no participant without a model, not even to tell how to log in. */
function defaultOffer(known: KnownModels | undefined, saved: Settings["piDefault"]): Listed {
  const pattern = saved.model ? [saved.provider, saved.model].filter(Boolean).join("/") : known?.ownPick;
  const [model] = matchModels(pattern ?? "", known?.models ?? [], false).matches;
  const name = model?.name ?? saved.model;
  return offer(DEFAULT_ID, name ? `${name} (pi's default)` : "pi's default model", model);
}

function offer(id: string, name: string, model?: ModelInfo): Listed {
  const { contextWindow, maxOutputTokens, images } = model ?? ASSUMED;
  return {
    id,
    name,
    family: model ? modelName(model) : id,
    detail: "pi",
    tooltip: `${model ? modelName(model) : name}, through your pi login`,
    maxInputTokens: Math.max(contextWindow - maxOutputTokens, Math.floor(contextWindow / 2)),
    maxOutputTokens,
    capabilities: { toolCalling: true, imageInput: images },
    isUserSelectable: true,
  };
}

function tallyOf(spend: Omit<ModelResult, "error">, cutOff: boolean): Tally {
  return { ...NO_SPEND, ...spend, turns: 1, caveats: cutOff ? ["at-least"] : [] };
}

async function selectChatModels({ models, settings }: Parts): Promise<void> {
  const chosen = settings().chatModels;
  const { models: reachable } = await models.refresh();
  if (reachable.length === 0) throw noModelError();
  const matching = (pattern: string): ModelInfo[] => matchModels(pattern, reachable).matches;
  const opted = chosen.flatMap(matching);
  const items = reachable.map((model) => ({
    label: inert(modelName(model)),
    description: inert(model.name),
    picked: opted.includes(model),
    model,
  }));
  const title = "pi models for the chat's model picker, besides the default";
  const picked = await vscode.window.showQuickPick(items, { title, canPickMany: true, matchOnDescription: true });
  if (!picked) return;
  // A model that is out of reach today was not on offer, so the user has not unticked it.
  const value = [
    ...picked.map(({ model }) => modelName(model)),
    ...chosen.filter((each) => matching(each).length === 0),
  ];
  await vscode.workspace.getConfiguration("subagent").update("chatModels", value, vscode.ConfigurationTarget.Global);
}
