// Every pi process builds these schemas as it boots, and those of zod/mini take a fraction of the time.
import * as z from "zod/mini";
import { THINKING_LEVELS } from "./thinking.ts";
import { modelInfoSchema, modelRequestSchema, modelResultSchema, toolDeclarationSchema } from "./models.ts";

/** The name of the pi command that carries frames to the bridge, and the status key that carries them back. */
export const CHANNEL = "subagents-for-pi-bridge";
/** Set for a child, and so inherited by all that it starts. */
export const MARKER_VARIABLE = "SUBAGENTS_FOR_PI_PROCESS";

export const inventorySchema = z.object({
  models: z.array(modelInfoSchema),
  /** `provider/id` of the model that pi chose at boot. */
  ownPick: z.optional(z.string()),
  /** pi's saved default, with the project's settings applied if pi trusts them. */
  savedDefault: z.object({ provider: z.optional(z.string()), model: z.optional(z.string()) }),
  /** Other packages' delegation tools are in neither list. */
  tools: z.array(z.string()),
  defaultTools: z.array(z.string()),
  skills: z.array(z.string()),
  prompts: z.array(z.object({ name: z.string(), file: z.string() })),
  projectTrusted: z.boolean(),
});
export type Inventory = z.infer<typeof inventorySchema>;

const bindingSchema = z.object({
  model: modelInfoSchema,
  thinking: z.optional(z.enum(THINKING_LEVELS)),
  prompt: z.string(),
  systemPrompt: z.enum(["append", "replace"]),
  /** Which AGENTS.md files: `project` leaves out the one in pi's agent directory. */
  contextFiles: z.enum(["all", "project", "none"]),
  skills: z.array(z.string()),
  /** Without `allow`, whatever pi and its extensions activate, now or later. `deny` may hold wildcards. */
  allow: z.optional(z.array(z.string())),
  deny: z.array(z.string()),
  hostTools: z.array(toolDeclarationSchema),
  canWrite: z.boolean(),
});
export type Binding = z.infer<typeof bindingSchema>;

/** What the host says before a turn. The last turn has no tools. */
const adviceSchema = z.object({ message: z.optional(z.string()), lastTurn: z.boolean() });
export type Advice = z.infer<typeof adviceSchema>;

const writingCallSchema = z.object({ callId: z.string(), tool: z.string(), path: z.optional(z.string()) });

export const bridgeMethods = {
  /** Waits a while for the tools, or patterns, in `awaited`: MCP servers connect after boot. */
  inventory: { params: z.object({ awaited: z.array(z.string()) }), result: inventorySchema },
  /** Does ahead of time what `start` would have to. It may be repeated, and lets nothing run. */
  bind: { params: bindingSchema, result: z.void() },
  start: {
    params: z.object({ binding: bindingSchema, text: z.string(), name: z.optional(z.string()), advice: adviceSchema }),
    result: z.void(),
  },
  steer: { params: z.string(), result: z.void() },
  complete: { params: modelRequestSchema, result: modelResultSchema },
};

const requestKindSchema = z.enum(["turn", "summary", "other"]);
export type RequestKind = z.infer<typeof requestKindSchema>;

export const hostMethods = {
  /** pi has booted, and will write its session to this file. */
  ready: { params: z.object({ session: z.string() }), result: z.void() },
  /** After a turn that another will follow. */
  advise: { params: z.void(), result: adviceSchema },
  /** Before every request but the first: whether it may go out. */
  permit: { params: requestKindSchema, result: z.boolean() },
  beforeWrite: { params: writingCallSchema, result: z.void() },
  afterWrite: { params: z.object({ callId: z.string() }), result: z.void() },
  tool: { params: z.object({ name: z.string(), callId: z.string(), args: z.unknown() }), result: z.string() },
  complete: bridgeMethods.complete,
};
