import * as z from "zod";
import { budgetsSchema, budgetStopSchema, statusSchema, taskSchema } from "./api.ts";
import { changesViewSchema } from "./changes.ts";
import { cureSchema } from "./cure.ts";
import { findingsViewSchema } from "./findings.ts";
import { linkSchema } from "./links.ts";

/**
 * Why a figure is not exact. `unpriced`: some cost is unknown and left out. `at-least`: a reply was cut off before its
 * usage arrived. `estimated`: we counted the tokens. `list-price`: a subscription paid, not the user.
 */
export const caveatSchema = z.enum(["unpriced", "at-least", "estimated", "list-price"]);
export type Caveat = z.infer<typeof caveatSchema>;

/** Unlike the API's `Usage`, it keeps the known part of a cost, so that tallies can be added. */
export const tallySchema = z.object({
  turns: z.number(),
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  cost: z.number(),
  caveats: z.array(caveatSchema),
});
export type Tally = z.infer<typeof tallySchema>;

/** A task as admitted, with all that is needed to plan it again in a later window. */
export const stepSchema = z.object({
  ...taskSchema.shape,
  cwd: z.string(),
  /** The file that `agent` resolved to, which may be a shadowed one. */
  agentFile: z.string().optional(),
  /** The user's request to a workflow. With it, `task` may hold {task} and {diff} as well as {previous}. */
  request: z.string().optional(),
  /** The user reads, and may edit, the hand-over before this step starts. */
  pause: z.boolean().optional(),
  /** What the step inherits when nothing nearer names a model. */
  caller: z.object({ model: z.string(), thinking: taskSchema.shape.thinking }).optional(),
  coordinator: z.boolean().optional(),
});
export type Step = z.infer<typeof stepSchema>;

const runPlanSchema = z.object({
  id: z.string(),
  /** "ad-hoc" for inline instructions. */
  agent: z.string(),
  /** 1 at the top level; 0 for the coordinator. */
  depth: z.number(),
  /** The run, and its tool call, that delegated this one. */
  parent: z.object({ runId: z.string(), callId: z.string() }).optional(),
  /** Runs of one caller with the same stage go side by side; stages go in order. */
  stage: z.number(),
  /** The earlier attempt that this run retries. */
  replaces: z.string().optional(),
  step: stepSchema,
  budgets: budgetsSchema,
});
export type RunPlan = z.infer<typeof runPlanSchema>;

const dispatchPlanSchema = z.object({
  id: z.string(),
  title: z.string(),
  mode: z.enum(["single", "parallel", "chain"]),
  at: z.number(),
  maxCost: z.number().optional(),
  /** `maxCost` is `subagent.defaultMaxCost`, not the caller's own. */
  capIsDefault: z.boolean().optional(),
});
export type DispatchPlan = z.infer<typeof dispatchPlanSchema>;

export const outcomeSchema = z.object({
  status: statusSchema,
  error: z.string().optional(),
  cure: cureSchema.optional(),
  budget: budgetStopSchema.optional(),
});
export type Outcome = z.infer<typeof outcomeSchema>;

/** `handover` is a paused chain; the other kinds come from a user's pi extension. */
export const questionSchema = z.object({
  id: z.string(),
  kind: z.enum(["select", "confirm", "input", "editor", "handover"]),
  title: z.string(),
  message: z.string().optional(),
  options: z.array(z.string()).optional(),
  text: z.string().optional(),
});
export type Question = z.infer<typeof questionSchema>;
/** Text, a yes or no, or nothing for a dismissed question. */
export type Answer = string | boolean | undefined;

const blockSchema = z.object({ kind: z.enum(["text", "thinking"]), text: z.string() });
export type Block = z.infer<typeof blockSchema>;

function runEvent<T extends string, S extends z.ZodRawShape>(type: T, shape: S) {
  return z.object({ type: z.literal(type), runId: z.string(), ...shape });
}

export const runEventSchema = z.discriminatedUnion("type", [
  // The outline: what pi's session file does not hold. Times are epoch milliseconds.
  z.object({ type: z.literal("dispatched"), plan: dispatchPlanSchema }),
  z.object({ type: z.literal("planned"), plan: runPlanSchema }),
  /** The user resumed a dispatch that had used up its cap, which now counts from this much spent. */
  z.object({ type: z.literal("cap-renewed"), from: z.number() }),
  /** An ended run is to go on: a follow-up, Continue, or a skipped step whose turn may now come. */
  runEvent("queued", {}),
  /** One process begins. A resumed run starts again, in the same session file, with a fresh allowance. */
  runEvent("started", {
    at: z.number(),
    model: z.string(),
    contextWindow: z.number(),
    session: z.string(),
    /** Where it really works, which is not the step's `cwd` in a worktree. */
    cwd: z.string(),
    budgets: budgetsSchema,
  }),
  /** Spend since the last such event, never a running total. */
  runEvent("spent", { at: z.number(), model: z.string(), tally: tallySchema, contextTokens: z.number().optional() }),
  /** The time budget's clock stops while a run waits for the user or for a slot. */
  runEvent("clock", { at: z.number(), running: z.boolean() }),
  runEvent("ended", { at: z.number(), outcome: outcomeSchema }),

  // The transcript: live from pi's output, or replayed from its session file.
  runEvent("prompt", { text: z.string() }),
  runEvent("delta", { index: z.number(), ...blockSchema.shape }),
  /** A whole assistant message, which replaces its deltas. With one that `concludes`, the agent meant to end the run. */
  runEvent("message", { blocks: z.array(blockSchema), concludes: z.boolean().optional() }),
  runEvent("tool-call", { callId: z.string(), name: z.string(), args: z.record(z.string(), z.unknown()) }),
  /** Each one replaces the output so far. */
  runEvent("tool-output", { callId: z.string(), output: z.string(), state: z.enum(["running", "ok", "error"]) }),
  runEvent("notice", { level: z.enum(["info", "warning"]), text: z.string() }),

  // Never stored: asked live, or derived from the workspace as it is now.
  runEvent("asked", { question: questionSchema }),
  runEvent("answered", { questionId: z.string() }),
  runEvent("links", { item: z.number(), links: z.array(linkSchema) }),
  runEvent("findings", { view: findingsViewSchema }),
  /** Without a run: changes that belong to the dispatch as a whole. */
  z.object({ type: z.literal("changes"), runId: z.string().optional(), view: changesViewSchema }),
]);
export type RunEvent = z.infer<typeof runEventSchema>;
