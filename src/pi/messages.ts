import * as z from "zod";
import type { Block, RunEvent } from "../protocol/run-events.ts";
import { clip } from "../run/clip.ts";

export const usageSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  cost: z.object({ total: z.number() }),
});
export type PiUsage = z.infer<typeof usageSchema>;

export const contentSchema = z.union([
  z.string().transform((text) => [{ type: "text", text }]),
  z.array(z.object({ type: z.string(), text: z.string().optional() })),
]);

const assistantSchema = z.object({
  role: z.literal("assistant"),
  content: z.array(
    z.object({
      type: z.string(),
      text: z.string().optional(),
      thinking: z.string().optional(),
      id: z.string().optional(),
      name: z.string().optional(),
      arguments: z.record(z.string(), z.unknown()).catch({}),
    }),
  ),
  provider: z.string(),
  model: z.string(),
  usage: usageSchema,
  stopReason: z.string(),
  errorMessage: z.string().optional(),
});
export type AssistantMessage = z.infer<typeof assistantSchema>;

/** The roles that show in a transcript. pi and its extensions have others. */
export const messageSchema = z.discriminatedUnion("role", [
  assistantSchema,
  z.object({ role: z.literal("user"), content: contentSchema }),
  z.object({ role: z.literal("custom"), content: contentSchema, display: z.boolean().optional() }),
  z.object({
    role: z.literal("toolResult"),
    toolCallId: z.string(),
    content: contentSchema,
    isError: z.boolean().optional(),
    usage: usageSchema.optional(),
  }),
]);

/** The transcript events for one finished message, whether it came from pi's output or from its session file. */
export function messageEvents(runId: string, raw: unknown): RunEvent[] {
  const message = messageSchema.safeParse(raw).data;
  switch (message?.role) {
    case undefined:
      return [];
    case "user":
      return [{ type: "prompt", runId, text: textOf(message.content) }];
    case "custom":
      return message.display ? [{ type: "notice", runId, level: "info", text: shownText(message.content) }] : [];
    case "toolResult": {
      const state = message.isError ? "error" : "ok";
      return [{ type: "tool-output", runId, callId: message.toolCallId, output: shownText(message.content), state }];
    }
    case "assistant":
      return assistantEvents(runId, message);
  }
}

export function shownText(content: z.infer<typeof contentSchema>): string {
  return clip(textOf(content));
}

function assistantEvents(runId: string, { content, stopReason }: AssistantMessage): RunEvent[] {
  const blocks = content.flatMap(({ type, text = "", thinking = "" }): Block[] => {
    if (type === "text") return [{ kind: "text", text }];
    return type === "thinking" ? [{ kind: "thinking", text: thinking }] : [];
  });
  // pi never runs the calls of a reply that broke off.
  const calls = ["error", "aborted"].includes(stopReason) ? [] : content.filter(({ type }) => type === "toolCall");
  return [
    { type: "message", runId, blocks, concludes: stopReason === "stop" && calls.length === 0 },
    ...calls.map(({ id = "", name = "", arguments: given }): RunEvent => {
      const args = Object.entries(given).map(([key, value]) => [key, typeof value === "string" ? clip(value) : value]);
      return { type: "tool-call", runId, callId: id, name, args: Object.fromEntries(args) as typeof given };
    }),
  ];
}

function textOf(content: z.infer<typeof contentSchema>): string {
  return content.map(({ type, text }) => text ?? `[${type}]`).join("\n");
}
