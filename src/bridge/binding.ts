import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Binding } from "../protocol/bridge.ts";
import { EDITOR_PROVIDER, modelName } from "../protocol/models.ts";
import { Turns } from "../system/turns.ts";
import { registerHostModel } from "./host-model.ts";
import type { Bridge } from "./state.ts";
import { permitted, registerHostTools } from "./tools.ts";

/** Returns the function that makes this process a given agent. None of its steps writes the user's settings. */
export function createBinder(bridge: Bridge): (binding: Binding, ctx: ExtensionContext) => Promise<void> {
  const { pi } = bridge;
  let defaults: { tools: string[]; thinking: ReturnType<typeof pi.getThinkingLevel> } | undefined;
  const turns = new Turns();

  async function apply(binding: Binding, ctx: ExtensionContext): Promise<void> {
    if (bridge.phase !== "spare" || isDeepStrictEqual(binding, bridge.binding)) return;
    defaults ??= { tools: pi.getActiveTools(), thinking: pi.getThinkingLevel() };
    // Tools that pi's extensions activated since the last binding are defaults too.
    const late = pi.getActiveTools().filter((name) => !bridge.binding?.allow?.includes(name));
    defaults.tools = [...new Set([...defaults.tools, ...late])];
    bridge.binding = undefined;

    const { provider, id } = binding.model;
    if (provider === EDITOR_PROVIDER) registerHostModel(bridge, binding.model);
    const model = ctx.modelRegistry.find(provider, id);
    // Choosing a model keeps the present level unless the user's settings give one.
    pi.setThinkingLevel(defaults.thinking);
    if (!model || !(await pi.setModel(model))) throw new Error(`pi has no login for ${modelName(binding.model)}.`);
    if (binding.thinking) pi.setThinkingLevel(binding.thinking);

    registerHostTools(bridge, binding);
    bridge.binding = binding;
    const wanted = binding.allow ?? [...defaults.tools, ...binding.hostTools.map(({ name }) => name)];
    // pi keeps active tools in place. Their order must not depend on earlier bindings, or prompt caches would miss.
    pi.setActiveTools([]);
    pi.setActiveTools(wanted.filter(permitted(bridge)));
  }

  return (binding, ctx) => turns.take(() => apply(binding, ctx));
}
