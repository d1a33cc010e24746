import * as z from "zod/mini";

/** The provider under which pi sees the editor's language models. */
export const EDITOR_PROVIDER = "vscode";

export const modelInfoSchema = z.object({
  provider: z.string(),
  id: z.string(),
  name: z.string(),
  contextWindow: z.number(),
  maxOutputTokens: z.number(),
  images: z.boolean(),
  pricing: z.enum(["priced", "unpriced", "subscription"]),
  /** Among partial matches of a name, pi prefers the lowest. */
  rank: z.optional(z.number()),
});
export type ModelInfo = z.infer<typeof modelInfoSchema>;

export function modelName({ provider, id }: Pick<ModelInfo, "provider" | "id">): string {
  return `${provider}/${id}`;
}

const textSchema = z.object({ type: z.literal("text"), text: z.string() });
/** `data` is base64. */
const imageSchema = z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() });
const mediaSchema = z.array(z.discriminatedUnion("type", [textSchema, imageSchema]));

export const replyPartSchema = z.discriminatedUnion("type", [
  textSchema,
  z.object({
    type: z.literal("toolCall"),
    id: z.string(),
    name: z.string(),
    arguments: z.record(z.string(), z.unknown()),
  }),
]);
export type ReplyPart = z.infer<typeof replyPartSchema>;

export const toolDeclarationSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.record(z.string(), z.unknown()),
});

/** One request to a model, in either direction: the editor's to one of pi's, or a child's to one of the editor's. */
export const modelRequestSchema = z.object({
  provider: z.string(),
  id: z.string(),
  system: z.string(),
  messages: z.array(
    z.discriminatedUnion("role", [
      z.object({ role: z.literal("user"), content: mediaSchema }),
      z.object({ role: z.literal("assistant"), content: z.array(replyPartSchema) }),
      z.object({ role: z.literal("toolResult"), toolCallId: z.string(), content: mediaSchema }),
    ]),
  ),
  tools: z.array(toolDeclarationSchema),
});
export type ModelRequest = z.infer<typeof modelRequestSchema>;

/** A failed or cancelled request may still have cost something, so it has a result too. */
export const modelResultSchema = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  cost: z.number(),
  error: z.optional(z.string()),
});
export type ModelResult = z.infer<typeof modelResultSchema>;

export interface ModelStream {
  signal: AbortSignal;
  onPart(part: ReplyPart): void;
}
