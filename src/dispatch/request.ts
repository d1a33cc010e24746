import * as z from "zod";
import { type Dispatch, dispatchSchema, type Task, taskSchema } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import { MAX_TASK_BYTES } from "../protocol/limits.ts";
import { headline } from "../run/format.ts";

export type Request = Pick<Dispatch, "agentScope" | "maxCost"> &
  (
    | { mode: "single" | "parallel" | "chain"; tasks: Task[] }
    | { mode: "workflow"; workflow: string; task: string; cwd?: string }
  );

/** Checks all that can be known from the request alone. */
export function parseRequest(raw: unknown): Request {
  const parsed = dispatchSchema.safeParse(raw);
  if (!parsed.success) throw invalid(`The request is not valid.\n${z.prettifyError(parsed.error)}`);
  const { tasks, chain, workflow, agentScope, maxCost, ...single } = parsed.data;
  const forms = [single.agent ?? single.instructions, tasks, chain, workflow].filter((form) => form !== undefined);
  if (forms.length !== 1)
    throw invalid("Give exactly one of: agent (or instructions) with task, tasks, chain, or workflow with task.");

  const beside = Object.entries(single).flatMap(([key, value]) => (value === undefined ? [] : [key]));
  const whole = { agentScope, maxCost };
  const list = tasks ?? chain;
  if (list) {
    if (beside.length > 0) throw invalid(`${beside.join(", ")} belongs in each of the tasks, not beside them.`);
    list.forEach((task, index) => checkTask(task, `${chain ? "Step" : "Task"} ${index + 1}`));
    if (chain?.[0]?.task.includes("{previous}")) throw invalid("Step 1 uses {previous}, but no step comes before it.");
    return { mode: chain ? "chain" : "parallel", tasks: list, ...whole };
  }

  const { task, cwd } = single;
  if (task === undefined) throw invalid("The request has no task.");
  if (workflow === undefined) {
    const only = taskSchema.parse({ ...single, maxCost });
    checkTask(only, "The task");
    return { mode: "single", tasks: [only], ...whole };
  }
  const stray = beside.filter((key) => key !== "task" && key !== "cwd");
  if (stray.length > 0) throw invalid(`A workflow's steps set their own ${stray.join(", ")}.`);
  checkSize(task, "The task");
  return { mode: "workflow", workflow, task, cwd, ...whole };
}

export function titleOf(request: Request): string {
  if (request.mode === "workflow") return headline(`${request.workflow}: ${headline(request.task)}`);
  const first = headline(request.tasks[0]?.task ?? "");
  return request.mode === "parallel" && request.tasks.length > 1
    ? headline(`${request.tasks.length} tasks: ${first}`)
    : first;
}

export function checkSize(text: string, what: string): void {
  if (Buffer.byteLength(text) > MAX_TASK_BYTES)
    throw invalid(`${what} is over the limit of ${MAX_TASK_BYTES / 2 ** 20} MB.`);
}

function checkTask({ agent, instructions, tools, task }: Task, what: string): void {
  if ((agent === undefined) === (instructions === undefined))
    throw invalid(`${what} needs either agent or instructions.`);
  if (agent !== undefined && tools) throw invalid(`${what} gives tools to an agent, whose file decides them.`);
  checkSize(task, what);
  checkSize(instructions ?? "", what);
}

function invalid(message: string): SubagentError {
  return new SubagentError("invalid", message);
}
