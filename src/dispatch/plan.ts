import type { Agent } from "../agents/definition.ts";
import type { SpareKey } from "../pi/launcher.ts";
import { resolveBudgets } from "../policy/budgets.ts";
import { chooseModel, modelWish } from "../policy/model.ts";
import type { Settings } from "../policy/settings.ts";
import type { Budgets } from "../protocol/api.ts";
import type { Binding, Inventory } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import { EDITOR_PROVIDER, type ModelInfo, modelName } from "../protocol/models.ts";
import type { Step } from "../protocol/run-events.ts";
import { READING_TOOLS, TASK_ALIAS, TASK_TOOL, toolCanWrite } from "../protocol/tools.ts";
import { unlessAborted } from "../system/abort.ts";
import type { Admitted } from "./admit.ts";
import type { Cap } from "./caps.ts";
import type { HostTool, Ports } from "./ports.ts";
import { describeCallable, dispatchParameters, taskToolDescription } from "./task-tool.ts";
import { coordinatorTools, missingToolsError, resolveTools, type Toolset } from "./toolset.ts";

/** All that one run needs, fixed before any run of its dispatch starts. */
export interface RunSpec {
  step: Step;
  stage: number;
  agent: Agent;
  key: SpareKey;
  binding: Binding;
  budgets: Budgets;
  tools: readonly string[];
  hostTools: readonly HostTool[];
  /** Every model that the child can reach, to price a reply from another than the one that was bound. */
  models: readonly ModelInfo[];
}

export interface PlanOptions {
  signal?: AbortSignal;
  /** The cost caps that will cover these runs. */
  caps: readonly Pick<Cap, "isDefault">[];
  /** The tools of the delegating run, beyond which an ad-hoc child gets none. */
  ceiling?: readonly string[];
}

export function spareKey(ports: Pick<Ports, "consent">, cwd: string, agent?: Pick<Agent, "extensions">): SpareKey {
  return { cwd, approve: ports.consent.grantsProjectResources(cwd), extensions: agent?.extensions ?? true };
}

/** Checks each step's model and tools against what a real child has. Nothing is sent to a model. */
export async function plan(ports: Ports, steps: readonly Admitted[], options: PlanOptions): Promise<RunSpec[]> {
  const inventories = new Map<string, Inventory>();
  const specs: RunSpec[] = [];
  for (const admitted of steps) {
    const key = spareKey(ports, admitted.step.cwd, admitted.agent);
    const id = JSON.stringify(key);
    let inventory =
      inventories.get(id) ?? (await ports.spares.consult(key, options.signal, (spare) => spare.inventory));
    const awaited = lateTools(ports, admitted.agent, inventory);
    if (awaited.length > 0) {
      inventory = await ports.spares.consult(key, options.signal, async (spare) => {
        // The model and active tools are by now those of whichever agent the spare was bound to.
        const { tools } = await spare.child.bridge.call("inventory", { awaited });
        return (spare.inventory = { ...spare.inventory, tools });
      });
    }
    inventories.set(id, inventory);
    specs.push(await specify(ports, admitted, inventory, options.ceiling));
  }
  for (const spec of specs) await checkPriced(ports, spec, options);
  return specs;
}

/** The listed tools that may have been registered since boot, as an MCP server's are. */
function lateTools(ports: Ports, agent: Agent, inventory: Inventory): string[] {
  return [
    ...resolveTools(ports, agent, inventory).missing,
    ...(agent.tools?.filter((name) => name.includes("*")) ?? []),
  ];
}

export async function specify(
  ports: Ports,
  admitted: Admitted,
  inventory: Inventory,
  ceiling?: readonly string[],
): Promise<RunSpec> {
  const { stage, listing } = admitted;
  const settings = ports.settings(admitted.step.cwd);
  const { step, agent } = limitAdHoc(admitted, inventory, ceiling);
  const toolset = step.coordinator
    ? coordinatorTools(ports, step.tools?.includes(TASK_ALIAS) ?? false)
    : resolveTools(ports, agent, inventory);
  if (toolset.missing.length > 0) throw missingToolsError(agent, toolset.missing, inventory);
  checkSkills(agent, inventory);
  const { model, thinking } = await resolveModel(ports, admitted, settings, inventory);

  const binding: Binding = {
    model,
    thinking,
    prompt: agent.prompt,
    systemPrompt: agent.systemPrompt,
    contextFiles: agent.contextFiles ? (agent.globalContext === false ? "project" : "all") : "none",
    skills: agent.skills,
    allow: toolset.open ? undefined : toolset.names,
    deny: agent.excludeTools,
    hostTools: declareHostTools(toolset, () => describeCallable(listing, settings, agent.mayCall)),
    canWrite: !step.coordinator && (toolset.open || toolset.names.some(toolCanWrite)),
  };
  const key = spareKey(ports, step.cwd, agent);
  const budgets = resolveBudgets(step, agent.budgets, settings);
  const { names: tools, hostTools } = toolset;
  return { step, stage, agent, key, binding, budgets, tools, hostTools, models: [model, ...inventory.models] };
}

function declareHostTools({ names, hostTools }: Toolset, callable: () => string): Binding["hostTools"] {
  const delegating = names.filter((name) => name === TASK_TOOL || name === TASK_ALIAS);
  return [
    ...hostTools.map(({ name, description, parameters }) => ({ name, description, parameters: { ...parameters } })),
    ...delegating.map((name) => ({
      name,
      description: taskToolDescription(callable()),
      parameters: dispatchParameters(),
    })),
  ];
}

/** A delegating agent can hand on only its own tools; the chat's models, pi's default tools and those that read. */
function limitAdHoc(
  { step, agent, byModel }: Admitted,
  inventory: Inventory,
  ceiling?: readonly string[],
): Pick<Admitted, "step" | "agent"> {
  if (!byModel || step.agent !== undefined) return { step, agent };
  const allowed = (ceiling ?? [...new Set([...inventory.defaultTools, ...READING_TOOLS])]).filter(
    (name) => name !== TASK_TOOL,
  );
  const beyond = agent.tools?.filter((name) => !allowed.includes(name)) ?? [];
  if (beyond.length > 0) {
    const message = `An ad-hoc task cannot have ${beyond.join(", ")}. It may have: ${allowed.join(", ") || "no tools"}.`;
    throw new SubagentError("refused", message);
  }
  const tools = agent.tools ?? (ceiling && allowed);
  return { step: { ...step, tools }, agent: { ...agent, tools } };
}

function checkSkills({ name, file, skills }: Agent, inventory: Inventory): void {
  const missing = skills.filter((skill) => !inventory.skills.includes(skill));
  if (missing.length === 0) return;
  const message = `${name} names skills that pi does not have here: ${missing.join(", ")}.`;
  throw new SubagentError("unavailable", message, { kind: "open-file", file, line: 1 });
}

async function resolveModel(
  { editor }: Ports,
  { step, agent, byModel }: Admitted,
  settings: Settings,
  inventory: Inventory,
): Promise<Pick<Binding, "model" | "thinking">> {
  async function choose(call: string | undefined): Promise<Pick<Binding, "model" | "thinking">> {
    const wish = modelWish({ agent, call, caller: step.caller?.model, settings, savedDefault: inventory.savedDefault });
    const fromEditor = wish.pattern?.toLowerCase().startsWith(`${EDITOR_PROVIDER}/`) ? await editor.models() : [];
    const chosen = chooseModel(agent.name, wish, { ...inventory, models: [...inventory.models, ...fromEditor] });
    const inherited = wish.origin === "caller" ? step.caller?.thinking : undefined;
    const [nearer, farther] =
      wish.origin === "call" || wish.origin === "agentModels" ? [chosen, agent] : [agent, chosen];
    return { model: chosen.model, thinking: step.thinking ?? nearer.thinking ?? farther.thinking ?? inherited };
  }

  const chosen = await choose(step.model);
  if (!byModel || step.model === undefined) return chosen;
  const { provider } = (await choose(undefined)).model;
  if (chosen.model.provider === provider) return chosen;
  throw new SubagentError(
    "refused",
    `${agent.name} runs on ${provider}, and you may not move it to ${modelName(chosen.model)}.`,
  );
}

async function checkPriced(
  ports: Ports,
  { agent, binding, budgets }: RunSpec,
  { caps, signal }: PlanOptions,
): Promise<void> {
  if (binding.model.pricing !== "unpriced") return;
  const model = modelName(binding.model);
  const fault = `${model} has no known prices, so a cost cap cannot hold on it.`;
  if (budgets.maxCost !== undefined || caps.some(({ isDefault }) => !isDefault)) {
    throw new SubagentError(
      "refused",
      `${fault} Give ${agent.name} another model, or use maxTokens instead of maxCost.`,
    );
  }
  if (caps.length > 0 && !(await unlessAborted(ports.consent.acceptsUncapped(model), signal))) {
    throw new SubagentError("cancelled", `${fault} Nothing was run.`);
  }
}
