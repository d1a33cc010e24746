import * as z from "zod";
import { MAX_TASKS } from "./limits.ts";
import { THINKING_LEVELS } from "./thinking.ts";

/** 0 lifts a turn or time limit; an absent token or cost limit is none. */
export const budgetsSchema = z.object({
  maxTurns: z.int().nonnegative().optional(),
  timeoutMs: z.number().nonnegative().optional(),
  maxTokens: z.int().positive().optional(),
  maxCost: z.number().positive().optional().describe("Dollars"),
});
export type Budgets = z.infer<typeof budgetsSchema>;

const words = z.string().regex(/\S/, "must not be blank");

export const taskSchema = z.strictObject({
  agent: words.optional().describe("An agent's name"),
  instructions: words.optional().describe("Instead of agent: the system prompt of a one-off agent"),
  tools: z.array(words).optional().describe("With instructions: the tools it may use"),
  task: words.describe("Self-contained: the agent sees nothing else"),
  cwd: words.optional(),
  model: words.optional(),
  thinking: z.enum(THINKING_LEVELS).optional(),
  isolation: z.literal("worktree").optional(),
  ...budgetsSchema.shape,
});
export type Task = z.infer<typeof taskSchema>;

const tasksSchema = z.array(taskSchema).min(1).max(MAX_TASKS, `holds more than the limit of ${MAX_TASKS} tasks`);

/** Flat rather than a union, since providers want a tool's schema to be one object. The dispatcher checks the shape. */
export const dispatchSchema = taskSchema.partial().extend({
  tasks: tasksSchema.optional().describe("Run these side by side"),
  chain: tasksSchema.optional().describe("Run these in order; {previous} in a task is the reply of the step before"),
  workflow: words.optional().describe("A workflow's name, with task"),
  agentScope: z.enum(["user", "project", "both"]).optional(),
});
export type Dispatch = z.infer<typeof dispatchSchema>;

export const statusSchema = z.enum(["ok", "budget", "failed", "cancelled", "skipped", "interrupted"]);
export type Status = z.infer<typeof statusSchema>;

export const budgetStopSchema = z.object({
  kind: z.enum(["turns", "time", "tokens", "cost"]),
  limit: z.number(),
  observed: z.number(),
});
export type BudgetStop = z.infer<typeof budgetStopSchema>;

export type Source = "builtin" | "user" | "project";
export type Severity = "critical" | "warning" | "suggestion";

export interface Problem {
  severity: "error" | "warning" | "hint";
  message: string;
  line: number;
}

export interface AgentInfo {
  name: string;
  description: string;
  source: Source;
  file: string;
  tools?: string[];
  runnable: boolean;
  problems: Problem[];
}

export interface Usage {
  turns: number;
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost: number | null;
}

/** Workspace-relative with "/", lines from 1. */
export interface Reference {
  path: string;
  line?: number;
  endLine?: number;
}

export interface RunResult {
  agent: string;
  status: Status;
  output: string;
  error?: string;
  budget?: BudgetStop;
  model?: string;
  depth: number;
  durationMs: number;
  /** This run alone. */
  usage: Usage;
  children: RunResult[];
  references: Reference[];
  findings: (Reference & { severity: Severity; message: string })[];
  changes: string[];
}

export interface DispatchResult {
  id: string;
  results: RunResult[];
}

export interface AgentStats {
  agent: string;
  runs: number;
  ok: number;
  failed: number;
  budgetStops: number;
  usage: Usage;
  averageMs: number;
  maxDepth: number;
}

export interface Api {
  /** Those that their names stand for come first. */
  agents(): Promise<(AgentInfo & { shadowed: boolean })[]>;
  /** Rejects, with nothing started, when the request is invalid or not approved. */
  run(dispatch: Dispatch, options?: { signal?: AbortSignal }): Promise<DispatchResult>;
  /** This workspace, since the last reset. */
  stats(): Promise<{ agents: AgentStats[] }>;
}
