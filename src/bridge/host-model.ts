import type { AssistantMessage, AssistantMessageEventStream, Message, ToolCall } from "@earendil-works/pi-ai";
import { createAssistantMessageEventStream } from "@earendil-works/pi-ai/utils/event-stream";
import { getCurrentSystemPrompt, getCurrentTools } from "@earendil-works/pi-ai/utils/transcript";
import { messageOf } from "../protocol/errors.ts";
import type { ModelInfo, ModelRequest, ReplyPart } from "../protocol/models.ts";
import { NO_USAGE } from "./model-call.ts";
import type { Bridge } from "./state.ts";

const API = "subagents-for-pi-host";

/** Gives pi a model of the editor's, whose requests the host serves. */
export function registerHostModel(bridge: Bridge, info: ModelInfo): void {
  const { provider, id, name, contextWindow, maxOutputTokens: maxTokens } = info;
  const input: ("text" | "image")[] = info.images ? ["text", "image"] : ["text"];
  bridge.pi.registerProvider(provider, {
    // pi requires both, and uses neither.
    baseUrl: "host:",
    apiKey: "none",
    api: API,
    models: [{ id, name, reasoning: false, input, cost: NO_USAGE.cost, contextWindow, maxTokens }],
    streamSimple: (_model, { messages }, options) => {
      const tools = getCurrentTools(messages).map((tool) => ({ ...tool, parameters: { ...tool.parameters } }));
      const request = {
        provider,
        id,
        system: getCurrentSystemPrompt(messages),
        messages: conversation(messages),
        tools,
      };
      const stream = createAssistantMessageEventStream();
      void relay(bridge, request, stream, options?.signal);
      return stream;
    },
  });
}

/** A reply that broke off is left out, as pi's own providers leave it out; a call without a result is given one. */
function conversation(messages: readonly Message[]): ModelRequest["messages"] {
  const answered = new Set(messages.flatMap((message) => (message.role === "toolResult" ? [message.toolCallId] : [])));
  return messages.flatMap((message): ModelRequest["messages"] => {
    if (message.role === "system") return [];
    if (message.role === "toolResult") return [message];
    if (message.role === "user") {
      const { content } = message;
      return [{ role: "user", content: typeof content === "string" ? [{ type: "text", text: content }] : content }];
    }
    if (message.stopReason === "error" || message.stopReason === "aborted") return [];
    const content = message.content.filter((part) => part.type !== "thinking");
    const unanswered = content.filter((part) => part.type === "toolCall").filter(({ id }) => !answered.has(id));
    const interrupted = [{ type: "text" as const, text: "Interrupted." }];
    const results = unanswered.map(({ id }) => ({ role: "toolResult" as const, toolCallId: id, content: interrupted }));
    return [{ role: "assistant", content }, ...results];
  });
}

async function relay(
  { host }: Bridge,
  request: ModelRequest,
  stream: AssistantMessageEventStream,
  signal: AbortSignal | undefined,
): Promise<void> {
  const origin = { api: API, provider: request.provider, model: request.id, timestamp: Date.now() };
  const partial: AssistantMessage = {
    role: "assistant",
    content: [],
    ...origin,
    usage: NO_USAGE,
    stopReason: "pending",
  };

  function onPart(part: ReplyPart): void {
    if (part.type === "toolCall") return void partial.content.push(part as ToolCall);
    const last = partial.content.at(-1);
    if (last?.type === "text") last.text += part.text;
    else partial.content.push({ ...part });
    stream.push({ type: "text_delta", contentIndex: partial.content.length - 1, delta: part.text, partial });
  }

  stream.push({ type: "start", partial });
  try {
    const { error, cost: _unknown, ...tokens } = await host.call("complete", request, { signal, onPart });
    const totalTokens = tokens.input + tokens.output + tokens.cacheRead + tokens.cacheWrite;
    partial.usage = { ...NO_USAGE, ...tokens, totalTokens };
    signal?.throwIfAborted();
    if (error !== undefined) throw new Error(error);
    const reason = partial.content.some(({ type }) => type === "toolCall") ? "toolUse" : "stop";
    stream.push({ type: "done", reason, message: { ...partial, stopReason: reason } });
  } catch (error) {
    const reason = signal?.aborted ? "aborted" : "error";
    stream.push({ type: "error", reason, error: { ...partial, stopReason: reason, errorMessage: messageOf(error) } });
  }
  stream.end();
}
