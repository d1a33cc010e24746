import * as vscode from "vscode";
import type { ModelRequest, ReplyPart } from "../../protocol/models.ts";

type Message = ModelRequest["messages"][number];
type Media = Extract<Message, { role: "user" }>["content"][number];

/** The stable API has no system role, so the system prompt goes first, as the user's. */
export function toEditorMessages({ system, messages }: ModelRequest): vscode.LanguageModelChatMessage[] {
  const { User, Assistant } = vscode.LanguageModelChatMessage;
  const converted = messages.map((message) => {
    if (message.role === "assistant") return Assistant(message.content.map(toEditorReply));
    const content = message.content.map(toEditorMedia);
    return User(
      message.role === "user" ? content : [new vscode.LanguageModelToolResultPart(message.toolCallId, content)],
    );
  });
  return system ? [User(system), ...converted] : converted;
}

export function toEditorReply(part: ReplyPart): vscode.LanguageModelTextPart | vscode.LanguageModelToolCallPart {
  return part.type === "text"
    ? new vscode.LanguageModelTextPart(part.text)
    : new vscode.LanguageModelToolCallPart(part.id, part.name, part.arguments);
}

function toEditorMedia(part: Media): vscode.LanguageModelTextPart | vscode.LanguageModelDataPart {
  return part.type === "text"
    ? new vscode.LanguageModelTextPart(part.text)
    : vscode.LanguageModelDataPart.image(Buffer.from(part.data, "base64"), part.mimeType);
}

/** A role beyond the stable two is the system's, which the editor's own agent uses. */
export function fromEditorMessages(
  all: readonly vscode.LanguageModelChatRequestMessage[],
): Pick<ModelRequest, "system" | "messages"> {
  const { User, Assistant } = vscode.LanguageModelChatMessageRole;
  const system: string[] = [];
  const messages: Message[] = [];
  for (const { role, content } of all) {
    if (role === Assistant) {
      messages.push({ role: "assistant", content: content.flatMap((part) => fromEditorReply(part) ?? []) });
    } else if (role === User) {
      // Providers want the results straight after the calls.
      for (const result of content.filter((part) => part instanceof vscode.LanguageModelToolResultPart))
        messages.push({ role: "toolResult", toolCallId: result.callId, content: fromEditorMedia(result.content) });
      const media = fromEditorMedia(content);
      if (media.length > 0) messages.push({ role: "user", content: media });
    } else system.push(textOf(content));
  }
  return { system: system.join("\n\n"), messages };
}

export function fromEditorReply(part: unknown): ReplyPart | undefined {
  if (part instanceof vscode.LanguageModelTextPart) return { type: "text", text: part.value };
  if (!(part instanceof vscode.LanguageModelToolCallPart)) return undefined;
  return { type: "toolCall", id: part.callId, name: part.name, arguments: { ...part.input } };
}

export function textOf(parts: readonly unknown[]): string {
  return fromEditorMedia(parts)
    .map((part) => (part.type === "text" ? part.text : `[An image (${part.mimeType}) is left out.]`))
    .join("\n");
}

/** Other data, such as a cache marker, means something only to the provider that defined it. */
function fromEditorMedia(parts: readonly unknown[]): Media[] {
  return parts.flatMap((part): Media[] => {
    if (part instanceof vscode.LanguageModelTextPart) return [{ type: "text", text: part.value }];
    if (part instanceof vscode.LanguageModelPromptTsxPart) return [{ type: "text", text: promptText(part.value) }];
    if (!(part instanceof vscode.LanguageModelDataPart)) return [];
    const { mimeType, data } = part;
    if (mimeType.startsWith("image/")) return [{ type: "image", mimeType, data: Buffer.from(data).toString("base64") }];
    return /^text\/|json$/.test(mimeType) ? [{ type: "text", text: new TextDecoder().decode(data) }] : [];
  });
}

/** The text of a `@vscode/prompt-tsx` tree, in which Copilot's tools answer. */
function promptText(tree: unknown): string {
  if (typeof tree !== "object" || tree === null) return "";
  const { node, children, text, lineBreakBefore } = tree as Record<string, unknown>;
  if (typeof text === "string") return lineBreakBefore ? `\n${text}` : text;
  return Array.isArray(children) ? children.map(promptText).join("") : promptText(node);
}
