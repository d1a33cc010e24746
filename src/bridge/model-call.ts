import type { AssistantMessage, Message, Tool, Usage } from "@earendil-works/pi-ai";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type ModelRequest, type ModelResult, modelName, type ModelStream } from "../protocol/models.ts";

const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
export const NO_USAGE: Usage = { ...NO_TOKENS, totalTokens: 0, cost: { ...NO_TOKENS, total: 0 } };

/** Serves the editor one request to a pi model, outside the session. */
export async function callModel(
  { modelRegistry }: ExtensionContext,
  request: ModelRequest,
  { signal, onPart }: ModelStream,
): Promise<ModelResult> {
  const model = modelRegistry.find(request.provider, request.id);
  if (!model) throw new Error(`pi has no model ${modelName(request)}.`);

  const toolNames = new Map<string, string>();
  const messages = request.messages.map((message): Message => {
    const timestamp = Date.now();
    if (message.role === "user") return { ...message, timestamp };
    if (message.role === "toolResult") {
      return { ...message, toolName: toolNames.get(message.toolCallId) ?? "", isError: false, timestamp };
    }
    for (const part of message.content) if (part.type === "toolCall") toolNames.set(part.id, part.name);
    // The editor keeps no reasoning signatures. pi expects none on the replies of another model.
    const origin = { api: model.api, provider: model.provider, model: "" };
    const content = message.content as AssistantMessage["content"];
    return { role: "assistant", content, ...origin, usage: NO_USAGE, stopReason: "stop", timestamp };
  });

  const context = { systemPrompt: request.system, messages, tools: request.tools as Tool[] };
  const stream = modelRegistry.streamSimple(model, context, { signal });
  for await (const event of stream) {
    if (event.type === "text_delta") onPart({ type: "text", text: event.delta });
    else if (event.type === "toolcall_end") onPart(event.toolCall);
  }
  const { usage, errorMessage } = await stream.result();
  return { ...usage, cost: usage.cost.total, error: errorMessage };
}
