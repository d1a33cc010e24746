import type { Agent, Listing } from "../agents/definition.ts";
import { toPiToolName } from "../agents/tool-names.ts";
import { loweredOnly, resolveBudgets } from "../policy/budgets.ts";
import type { Task } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import { MAX_TASKS } from "../protocol/limits.ts";
import type { DispatchPlan, Step } from "../protocol/run-events.ts";
import { approve, checkWorkspaceTrust } from "./approve.ts";
import type { DispatchOptions } from "./contract.ts";
import { resolveCwd } from "./folders.ts";
import { checkRunnable, createLookup, type Found, type Lookup } from "./lookup.ts";
import type { Ports } from "./ports.ts";
import type { Request } from "./request.ts";

const AD_HOC = "ad-hoc";

/** A step whose agent is known and approved. The agent is the text that was approved, whatever its file becomes. */
export interface Admitted {
  step: Step;
  stage: number;
  agent: Agent;
  listing: Listing;
  /** A model wrote the step, so its choice of model and tools has still to be checked. */
  byModel: boolean;
}

/** Who asks. A delegating run passes on its folder and model, and what it may call. */
export interface Asker extends Pick<DispatchOptions, "signal" | "author" | "files" | "stepByStep"> {
  cwd?: string;
  caller?: Step["caller"];
  mayCall?: readonly string[];
}

type Draft = Task & Pick<Step, "request" | "pause"> & { stage: number };

/** Finds every agent of a request, and only then asks for approvals, so that a typo costs the user no prompt. */
export async function admit(
  ports: Ports,
  request: Request,
  asker: Asker,
): Promise<{ mode: DispatchPlan["mode"]; steps: Admitted[] }> {
  checkWorkspaceTrust(ports.consent);
  const lookup = createLookup(ports, { agentScope: request.agentScope, files: asker.files });
  const byModel = asker.author === "model";
  const within = byModel ? ports.folders() : undefined;
  let folders = [...new Set([asker.cwd ?? [], ports.folders()].flat())];
  let drafts: Draft[];

  if (request.mode === "workflow") {
    if (request.cwd !== undefined) folders = [resolveCwd(request.cwd, folders[0], within)];
    const found = await lookup.workflow(request.workflow, folders);
    checkRunnable(found.definition);
    const workflow = await approve(ports, found, asker.signal);
    if (workflow.steps.length > MAX_TASKS)
      throw new SubagentError("invalid", `${workflow.name} has over ${MAX_TASKS} steps.`);
    if (found.folder) folders = [...new Set([found.folder, ...folders])];
    let stage = -1;
    drafts = workflow.steps.map(({ parallel, ...step }) => {
      if (!parallel || stage === -1) stage++;
      return { ...step, request: request.task, stage };
    });
  } else {
    drafts = request.tasks.map((task, index) => ({ ...task, stage: request.mode === "chain" ? index : 0 }));
  }

  const written = byModel && request.mode !== "workflow";
  const located = [];
  for (const draft of withPauses(drafts, asker.stepByStep)) {
    const own = draft.cwd === undefined ? undefined : resolveCwd(draft.cwd, folders[0], written ? within : undefined);
    const found = await findAgent(lookup, draft, own ? [own] : folders);
    if (byModel) checkCallable(found.definition, asker.mayCall);
    const cwd = own ?? resolveCwd(undefined, found.definition.source === "project" ? found.folder : folders[0]);
    located.push({ draft, found, cwd });
  }

  const steps: Admitted[] = [];
  const decided = new Map<Agent, Agent>();
  for (const {
    draft: { stage, ...task },
    found,
    cwd,
  } of located) {
    const agent = decided.get(found.definition) ?? (await approve(ports, found, asker.signal));
    decided.set(found.definition, agent);
    const step: Step = { ...task, cwd, caller: asker.caller, isolation: task.isolation ?? agent.isolation };
    if (task.agent !== undefined) step.agentFile = agent.file;
    if (written) {
      const settings = ports.settings(cwd);
      Object.assign(step, loweredOnly(task, resolveBudgets({}, agent.budgets, settings)));
    }
    steps.push({ step, stage, agent, listing: found.listing, byModel: written });
  }
  return { mode: request.mode === "workflow" ? "chain" : request.mode, steps };
}

/** Admits steps of an earlier dispatch again, with their agents' files as they are now. */
export async function readmit(
  ports: Ports,
  earlier: readonly { step: Step; stage: number }[],
  signal?: AbortSignal,
): Promise<Admitted[]> {
  checkWorkspaceTrust(ports.consent);
  const steps: Admitted[] = [];
  for (const { step, stage } of earlier) {
    const lookup = createLookup(ports, { files: step.agentFile ? [step.agentFile] : [] });
    const found = await findAgent(lookup, step, [resolveCwd(step.cwd, undefined), ...ports.folders()]);
    steps.push({ step, stage, agent: await approve(ports, found, signal), listing: found.listing, byModel: false });
  }
  return steps;
}

/** A pause belongs to a whole stage. The first stage has no hand-over to read, so its pause comes after it. */
function withPauses(drafts: readonly Draft[], stepByStep = false): Draft[] {
  const paused = new Set(drafts.flatMap(({ pause, stage }) => (pause ? [Math.max(stage, 1)] : [])));
  return drafts.map((draft) => ({
    ...draft,
    pause: (draft.stage > 0 && (stepByStep || paused.has(draft.stage))) || undefined,
  }));
}

async function findAgent(
  lookup: Lookup,
  task: Task & Pick<Step, "coordinator">,
  folders: readonly string[],
): Promise<Found<Agent>> {
  const [folder] = folders;
  if (task.agent === undefined) {
    return { definition: inlineAgent(task), shadowed: undefined, folder, listing: await lookup.listing(folder) };
  }
  const found = await lookup.agent(task.agent, folders);
  checkRunnable(found.definition);
  return found;
}

function checkCallable({ name, modelMayCall }: Agent, mayCall: Asker["mayCall"]): void {
  if (!modelMayCall) throw new SubagentError("refused", `${name} may be started only by the user.`);
  if (mayCall && !mayCall.includes(name)) {
    throw new SubagentError("refused", `You may not call ${name}. You may call: ${mayCall.join(", ") || "no agent"}.`);
  }
}

function inlineAgent({ instructions = "", tools, coordinator = false }: Task & Pick<Step, "coordinator">): Agent {
  return {
    kind: "agent",
    name: coordinator ? "coordinator" : AD_HOC,
    description: "",
    source: "builtin",
    file: "",
    hash: "",
    runnable: true,
    problems: [],
    prompt: instructions,
    systemPrompt: coordinator ? "replace" : "append",
    tools: tools && [...new Set(tools.map(toPiToolName))],
    excludeTools: [],
    readOnly: false,
    // The coordinator mostly waits for others, which have limits of their own.
    budgets: coordinator ? { timeoutMs: 0 } : {},
    allowSubagents: coordinator,
    modelMayCall: true,
    contextFiles: !coordinator,
    extensions: true,
    skills: [],
  };
}
