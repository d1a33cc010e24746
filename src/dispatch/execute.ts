import { modelName } from "../protocol/models.ts";
import type { Outcome } from "../protocol/run-events.ts";
import { reachedCap, runCap } from "./caps.ts";
import { Conversation } from "./converse.ts";
import { fillTask } from "./handover.ts";
import { serveChild, warn } from "./host-calls.ts";
import type { Job, Scope } from "./job.ts";
import type { Ports, Report } from "./ports.ts";
import { checkSize } from "./request.ts";
import type { Seat } from "./slots.ts";

/** Runs a dispatch that a run's model wrote, and returns what the model is told. */
export type Nest = (parent: Job, callId: string, request: unknown, scope: Scope) => Promise<string>;

/** One run in one process. A rejection means that the task was never sent. */
export async function execute(
  ports: Ports,
  nest: Nest,
  job: Job,
  seat: Seat,
  previous: string | undefined,
): Promise<Outcome> {
  const { id: runId, spec, signal } = job;
  const { text, cwd } = await prepare(ports, job, previous);
  const wish = cwd === spec.key.cwd ? job.wish : { key: { ...job.wish.key, cwd } };
  const { child, session } = await ports.spares.take(wish, signal);
  // Others may have used up a cap while this process was starting.
  const budget = reachedCap(job.scope.caps);
  if (budget) return child.close().then(() => ({ status: "budget", budget }));

  const { model, canWrite } = spec.binding;
  const caps = [...job.scope.caps, ...runCap(job, spec.budgets.maxCost)];
  const { contextWindow } = model;
  job.emit({
    type: "started",
    runId,
    at: Date.now(),
    model: modelName(model),
    contextWindow,
    session,
    cwd,
    budgets: spec.budgets,
  });
  const conversation = new Conversation(job, child, caps);
  const { clock } = conversation;
  const served = serveChild(ports, job, (request, callId, callSignal) => {
    const scope = { ...job.scope, signal: callSignal, caps, parentClock: clock };
    return clock.waitFor(() => seat.lend(() => nest(job, callId, request, scope), callSignal));
  });
  child.bridge.handlers = { ...served.handlers };

  const outcome = await conversation.run(text, wish.key.session ? undefined : sessionName(job.run.agent));
  const closed = child.close();
  // Only a writer's leftovers can change what is reported, and after a stop the caller expects nothing to be left.
  if (canWrite || outcome.status !== "ok") await closed;
  await served.finish();
  await report(ports, job, outcome);
  return outcome;
}

async function prepare(ports: Ports, job: Job, previous: string | undefined): Promise<{ text: string; cwd: string }> {
  const { step } = job.spec;
  let { cwd } = step;
  const notes: string[] = [];
  let diff: string | undefined;
  for (const hooks of ports.hooks()) {
    const changed = await hooks.beforeRun?.(job.context());
    cwd = changed?.cwd ?? cwd;
    if (changed?.note) notes.push(changed.note);
    if (step.request !== undefined && step.task.includes("{diff}")) diff ??= await hooks.diff?.(job.context());
  }
  if (job.followUp !== undefined) return { text: job.followUp, cwd };
  const task = fillTask(step, { previous, diff });
  checkSize(task, "With its hand-over, the task");
  return { text: [task, ...notes].join("\n\n"), cwd };
}

async function report(ports: Ports, job: Job, outcome: Outcome): Promise<void> {
  const parts = await Promise.all(
    ports
      .hooks()
      .map(async (hooks) =>
        hooks.afterRun?.(job.context(), outcome).catch((error: unknown) => warn(ports, job, error)),
      ),
  );
  job.scope.reports.set(job.id, Object.assign({}, ...parts) as Report);
}

function sessionName(agent: string): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString();
  return `↳ ${agent} · ${local.slice(0, 10)} ${local.slice(11, 16)}`;
}
