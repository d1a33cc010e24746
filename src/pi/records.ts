import * as z from "zod";
import { CHANNEL } from "../protocol/bridge.ts";
import { parseJson } from "../protocol/json.ts";
import { modelName } from "../protocol/models.ts";
import type { Question, RunEvent, Tally } from "../protocol/run-events.ts";
import { totalTokens } from "../run/tally.ts";
import { contentSchema, messageEvents, messageSchema, type PiUsage, shownText, usageSchema } from "./messages.ts";

/** How a model's reply ended. */
export type ReplyEnd =
  | { reason: "answer" | "empty" | "tool-calls" | "length" | "aborted" }
  | { reason: "error"; error: string };

/** What pi's output means to a run. */
export type PiEvent =
  | { type: "frame"; frame: string }
  | { type: "began" }
  | { type: "transcript"; event: RunEvent }
  /** Without `model`, the run's own paid. `reply` is set for a turn's request, and absent for a summary or a tool's. */
  | { type: "usage"; model?: string; tally: Tally; reply?: ReplyEnd }
  | { type: "question"; question: Question; timeoutMs?: number }
  | { type: "rejected"; error: string }
  | { type: "settled" };

/** Of the places in one line where a record might start. */
const MAX_PRINTS = 16;

const text = z.string();
const recordSchema = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message_update"),
    assistantMessageEvent: z.object({ type: text, contentIndex: z.number().optional(), delta: text.optional() }),
  }),
  z.object({ type: z.literal("message_end"), message: z.unknown() }),
  z.object({ type: z.literal(["agent_start", "agent_settled", "compaction_start"]) }),
  z.object({
    type: z.literal("tool_execution_update"),
    toolCallId: text,
    partialResult: z.object({ content: contentSchema }),
  }),
  z.object({
    type: z.literal("tool_execution_end"),
    toolCallId: text,
    isError: z.boolean(),
    result: z.object({ content: contentSchema }),
  }),
  z.object({
    type: z.literal("compaction_end"),
    result: z.object({ usage: usageSchema.optional() }).nullish(),
    errorMessage: text.optional(),
  }),
  z.object({
    type: z.literal("entry_appended"),
    entry: z.union([
      z.object({ type: z.literal("usage"), provider: text, model: text, usage: usageSchema }),
      z.object({ type: z.literal("custom_message"), content: z.unknown(), display: z.boolean() }),
    ]),
  }),
  z.object({
    type: z.literal(["auto_retry_start", "summarization_retry_scheduled"]),
    attempt: z.number(),
    maxAttempts: z.number(),
    errorMessage: text,
  }),
  z.object({ type: z.literal("extension_error"), extensionPath: text, event: text, error: text }),
  z.object({
    type: z.literal("extension_ui_request"),
    id: text,
    method: text,
    title: text.optional(),
    message: text.optional(),
    placeholder: text.optional(),
    prefill: text.optional(),
    options: z.array(text).optional(),
    timeout: z.number().optional(),
    notifyType: text.optional(),
    statusKey: text.optional(),
    statusText: text.optional(),
  }),
]);
type PiRecord = z.infer<typeof recordSchema>;

/** A line that is not a record of ours, such as an extension's stray print, means nothing. */
export function readRecord(line: string, runId: string): PiEvent[] {
  const record = recordSchema.safeParse(parseRecord(line)).data;
  const shown = (event: RunEvent): PiEvent => ({ type: "transcript", event });
  const notice = (level: "info" | "warning", text: string): PiEvent => shown({ type: "notice", runId, level, text });
  switch (record?.type) {
    case undefined:
      return [];
    case "message_update": {
      const { type, contentIndex: index = 0, delta } = record.assistantMessageEvent;
      if (!delta || (type !== "text_delta" && type !== "thinking_delta")) return [];
      return [shown({ type: "delta", runId, index, kind: type === "text_delta" ? "text" : "thinking", text: delta })];
    }
    case "message_end":
      return [...messageEvents(runId, record.message).map(shown), ...messageUsage(record.message)];
    case "agent_start":
      return [{ type: "began" }];
    case "agent_settled":
      return [{ type: "settled" }];
    case "tool_execution_update": {
      const output = shownText(record.partialResult.content);
      return [shown({ type: "tool-output", runId, callId: record.toolCallId, output, state: "running" })];
    }
    case "tool_execution_end": {
      // The result's own message waits for the slowest call of its batch.
      const [output, state] = [shownText(record.result.content), record.isError ? "error" : "ok"] as const;
      return [shown({ type: "tool-output", runId, callId: record.toolCallId, output, state })];
    }
    case "compaction_start":
      return [{ type: "began" }];
    case "compaction_end": {
      if (record.errorMessage) return [notice("warning", record.errorMessage)];
      if (!record.result) return [];
      const { usage } = record.result;
      const spent: PiEvent[] = usage ? [{ type: "usage", tally: toTally(usage, 0) }] : [];
      return [notice("info", "Earlier turns were summarised to fit the context."), ...spent];
    }
    case "entry_appended": {
      const { entry } = record;
      if (entry.type === "custom_message") return messageEvents(runId, { ...entry, role: "custom" }).map(shown);
      return [{ type: "usage", model: modelName({ ...entry, id: entry.model }), tally: toTally(entry.usage, 0) }];
    }
    case "auto_retry_start":
    case "summarization_retry_scheduled":
      return [notice("warning", `Retrying (${record.attempt} of ${record.maxAttempts}): ${record.errorMessage}`)];
    case "extension_error":
      if (record.event === "send_user_message") return [{ type: "rejected", error: record.error }];
      return [notice("warning", `The pi extension ${record.extensionPath} failed: ${record.error}`)];
    case "extension_ui_request":
      if (record.method !== "notify" || !record.message) return uiEvents(record);
      return [notice((record.notifyType ?? "info") === "info" ? "info" : "warning", record.message)];
  }
}

/** A print with no line end of its own leaves its text in front of the next record. */
function parseRecord(line: string): unknown {
  for (let at = 0, tries = 0; at !== -1 && tries < MAX_PRINTS; at = line.indexOf('{"type":', at + 1), tries++) {
    const record = parseJson(line.slice(at));
    if (record !== undefined) return record;
  }
  return undefined;
}

function uiEvents(request: Extract<PiRecord, { type: "extension_ui_request" }>): PiEvent[] {
  const {
    id,
    method: kind,
    title = "",
    message,
    placeholder,
    options,
    prefill,
    timeout,
    statusKey,
    statusText,
  } = request;
  if (statusKey === CHANNEL && statusText) return [{ type: "frame", frame: statusText }];
  if (kind !== "select" && kind !== "confirm" && kind !== "input" && kind !== "editor") return [];
  const question = { id, kind, title, message: message ?? placeholder, options, text: prefill } as const;
  return [{ type: "question", question, timeoutMs: timeout }];
}

function messageUsage(raw: unknown): PiEvent[] {
  const message = messageSchema.safeParse(raw).data;
  if (message?.role === "toolResult" && message.usage) return [{ type: "usage", tally: toTally(message.usage, 0) }];
  if (message?.role !== "assistant") return [];

  const { stopReason, content, usage, errorMessage = "The provider gave no reason." } = message;
  const brokeOff = stopReason === "error" || stopReason === "aborted";
  const counted = totalTokens(usage) > 0;
  // A request that the provider refused outright cost nothing.
  const incomplete = stopReason === "error" ? content.length > 0 || counted : brokeOff || !counted;
  const tally: Tally = { ...toTally(usage, brokeOff ? 0 : 1), caveats: incomplete ? ["at-least"] : [] };

  let reply: ReplyEnd = { reason: content.some((part) => part.text?.trim()) ? "answer" : "empty" };
  if (stopReason === "error") reply = { reason: "error", error: errorMessage };
  else if (stopReason === "aborted" || stopReason === "length") reply = { reason: stopReason };
  else if (content.some(({ type }) => type === "toolCall")) reply = { reason: "tool-calls" };
  return [{ type: "usage", model: modelName({ provider: message.provider, id: message.model }), tally, reply }];
}

function toTally({ cost, ...tokens }: PiUsage, turns: number): Tally {
  return { turns, ...tokens, cost: cost.total, caveats: [] };
}
