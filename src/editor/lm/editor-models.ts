import * as vscode from "vscode";
import { messageOf } from "../../protocol/errors.ts";
import {
  EDITOR_PROVIDER,
  type ModelInfo,
  modelName,
  type ModelRequest,
  type ModelResult,
  type ModelStream,
} from "../../protocol/models.ts";
import { withToken } from "./cancellation.ts";
import { estimateTokens } from "./estimate.ts";
import { fromEditorReply, toEditorMessages } from "./messages.ts";
import { PI_VENDOR } from "./names.ts";

/** The editor does not tell. pi uses it only to leave room for the reply. */
const OUTPUT_TOKENS = 16_384;
/** Not every version of the editor announces a change of models, so a list serves only one dispatch's planning. */
const FRESH_MS = 500;

export interface EditorModels {
  models(): Promise<ModelInfo[]>;
  complete(request: ModelRequest, stream: ModelStream): Promise<ModelResult>;
  /** The `vscode/<id>` of a model that the editor handed us, such as the chat picker's. */
  nameOf(model: vscode.LanguageModelChat): Promise<string>;
  dispose(): void;
}

export function createEditorModels(): EditorModels {
  let listed: Promise<Map<string, vscode.LanguageModelChat>> | undefined;
  let listedAt = 0;
  const list = (): Promise<Map<string, vscode.LanguageModelChat>> =>
    (listed ??= listModels().finally(() => (listedAt = Date.now())));
  const watcher = vscode.lm.onDidChangeChatModels(() => (listed = undefined));

  /** Looks in the last list, however old, and then in a new one. */
  async function find(
    matches: (id: string, model: vscode.LanguageModelChat) => boolean,
  ): Promise<[string, vscode.LanguageModelChat] | undefined> {
    const search = async (): ReturnType<typeof find> => [...(await list())].find((entry) => matches(...entry));
    const found = await search();
    if (found) return found;
    listed = undefined;
    return search();
  }

  async function complete(request: ModelRequest, { signal, onPart }: ModelStream): Promise<ModelResult> {
    let accepted = false;
    let reply = "";
    async function send(token: vscode.CancellationToken): Promise<void> {
      const [, model] = (await find((id) => id === request.id)) ?? [];
      if (!model) throw new Error(`The editor no longer has the model ${modelName(request)}.`);
      const tools = request.tools.map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters }));
      const options = { tools, justification: "Your subagents run on this model." };
      const response = await model.sendRequest(toEditorMessages(request), options, token);
      accepted = true;
      for await (const each of response.stream) {
        const part = fromEditorReply(each);
        if (signal.aborted) return;
        if (!part) continue;
        reply += part.type === "text" ? part.text : part.name + JSON.stringify(part.arguments);
        onPart(part);
      }
    }
    const error = await withToken(signal, send).then(() => undefined, explain);
    const input = accepted ? estimateTokens(request) : 0;
    return { input, output: estimateTokens(reply), cacheRead: 0, cacheWrite: 0, cost: 0, error };
  }

  return {
    models: async () => {
      if (Date.now() - listedAt > FRESH_MS) listed = undefined;
      return [...(await list())].map(([id, model]) => describe(id, model));
    },
    complete,
    nameOf: async ({ vendor, id }) => {
      const [known = id] = (await find((_id, model) => model.vendor === vendor && model.id === id)) ?? [];
      return modelName({ provider: EDITOR_PROVIDER, id: known });
    },
    dispose: () => void watcher.dispose(),
  };
}

/** Where vendors share an id, Copilot's keeps it and the others are `<vendor>/<id>`. */
async function listModels(): Promise<Map<string, vscode.LanguageModelChat>> {
  const all = await vscode.lm.selectChatModels().then(undefined, () => []);
  const foreign = all.filter(({ vendor }) => vendor !== PI_VENDOR);
  const byId = Map.groupBy(foreign, ({ id }) => id);
  return new Map(
    foreign.map((model) => {
      const keepsId = model.vendor === "copilot" || byId.get(model.id)?.length === 1;
      return [keepsId ? model.id : `${model.vendor}/${model.id}`, model];
    }),
  );
}

function describe(id: string, { name, maxInputTokens }: vscode.LanguageModelChat): ModelInfo {
  const limits = { contextWindow: maxInputTokens, maxOutputTokens: OUTPUT_TOKENS };
  return { provider: EDITOR_PROVIDER, id, name, ...limits, images: false, pricing: "unpriced" };
}

function explain(error: unknown): string {
  const refused = error instanceof vscode.LanguageModelError && error.code === "NoPermissions";
  return refused ? `The editor has not allowed subagents to use this model. ${error.message}` : messageOf(error);
}
