import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Binding } from "../protocol/bridge.ts";
import { EDITOR_PROVIDER, modelName } from "../protocol/models.ts";
import { Turns } from "../system/turns.ts";
import { registerHostModel } from "./host-model.ts";
import type { Bridge } from "./state.ts";
import { permitted, registerHostTools } from "./tools.ts";

const PI_THINKING = "medium";

/** Returns the function that makes this process a given agent. None of its steps writes the user's settings. */
export function createBinder(bridge: Bridge): (binding: Binding, ctx: ExtensionContext) => Promise<void> {
  const { pi } = bridge;
  let defaultTools: string[] = [];
  const turns = new Turns();

  async function apply(binding: Binding, ctx: ExtensionContext): Promise<void> {
    if (bridge.phase !== "spare" || isDeepStrictEqual(binding, bridge.binding)) return;
    // Tools that pi's extensions activated since the last binding are defaults too.
    const late = pi.getActiveTools().filter((name) => !bridge.binding?.allow?.includes(name));
    defaultTools = [...new Set([...defaultTools, ...late])];
    bridge.binding = undefined;

    const { provider, id } = binding.model;
    if (provider === EDITOR_PROVIDER) registerHostModel(bridge, binding.model);
    const model = ctx.modelRegistry.find(provider, id);
    if (!model || !(await pi.setModel(model))) throw new Error(`pi has no login for ${modelName(binding.model)}.`);
    // Left to itself, pi would keep the level of the model before, which may be one that cannot think.
    const { modelThinkingLevels, defaultThinkingLevel = PI_THINKING } = pi.getSettings();
    pi.setThinkingLevel(binding.thinking ?? modelThinkingLevels?.[modelName(model)] ?? defaultThinkingLevel);

    registerHostTools(bridge, binding);
    bridge.binding = binding;
    const wanted = binding.allow ?? [...defaultTools, ...binding.hostTools.map(({ name }) => name)];
    // pi keeps active tools in place. Their order must not depend on earlier bindings, or prompt caches would miss.
    pi.setActiveTools([]);
    pi.setActiveTools(wanted.filter(permitted(bridge)));
  }

  return (binding, ctx) => turns.take(() => apply(binding, ctx));
}
