import type { Binding } from "../protocol/bridge.ts";
import { isExcluded } from "../protocol/tools.ts";
import type { Bridge } from "./state.ts";

const DELEGATION = /^(task|agent|delegate|spawn_agent)$|sub[_-]?agent/i;
/** The tools through which pi's prompt tells the model to reach MCP servers. */
const MCP_GATEWAYS = ["codemode", "tool_search"];
/** It refuses a request that holds earlier tool calls but declares no tools. So its last turn only blocks them. */
const NEEDS_TOOLS = "bedrock-converse-stream";

/** Other packages' delegation tools, with whatever else those packages register. They would run agents uncounted. */
export function foreignTools({ pi, hostTools }: Bridge): Set<string> {
  const tools = pi.getAllTools().filter(({ name }) => !hostTools.has(name));
  const delegating = tools.filter(({ name }) => DELEGATION.test(name));
  const packages = delegating.flatMap(({ sourceInfo }) => (sourceInfo.origin === "package" ? [sourceInfo.path] : []));
  const companions = tools.filter(({ sourceInfo }) => packages.includes(sourceInfo.path));
  return new Set([...delegating, ...companions].map(({ name }) => name));
}

/** The one test of whether the bound agent has a tool, for what is declared to the model and for what it calls. */
export function permitted(bridge: Bridge): (name: string) => boolean {
  const { binding, lastTurn, hostTools } = bridge;
  if (!binding || lastTurn) return () => false;
  const { allow, deny } = binding;
  if (allow) return (name) => allow.includes(name);
  const foreign = foreignTools(bridge);
  return (name) => {
    if (hostTools.has(name)) return binding.hostTools.some((tool) => tool.name === name);
    return !foreign.has(name) && !isExcluded(deny, name);
  };
}

/** Not at load: pi exits if two extensions register one name then. */
export function registerHostTools({ pi, host, hostTools }: Bridge, binding: Binding): void {
  for (const { name, description, parameters } of binding.hostTools) {
    hostTools.add(name);
    pi.registerTool({
      name,
      label: name,
      description,
      parameters,
      execute: async (callId, args, signal) => {
        const text = await host.call("tool", { name, callId, args }, { signal });
        return { content: [{ type: "text", text }], details: undefined };
      },
    });
  }
}

export function guardTools(bridge: Bridge): void {
  bridge.pi.on("tool_call", ({ toolName }) => {
    if (bridge.phase === "running" && permitted(bridge)(toolName)) return undefined;
    return { block: true, reason: `${toolName} is not one of this agent's tools.` };
  });

  // Tools that register late, such as an MCP server's, activate themselves.
  bridge.pi.on("context_with_system", ({ messages }, { model }) => {
    const has = permitted(model?.api === NEEDS_TOOLS ? { ...bridge, lastTurn: false } : bridge);
    const reachesMcp = MCP_GATEWAYS.some(has);
    return {
      messages: messages.map((message) => {
        if (message.role !== "system") return message;
        const sections = message.sections && { ...message.sections };
        if (!reachesMcp) delete sections?.mcp_servers;
        const toolsAdded = message.toolsAdded?.filter(({ name }) => has(name));
        const toolsRemoved = message.toolsRemoved?.filter(({ name }) => has(name));
        return { ...message, sections, toolsAdded, toolsRemoved };
      }),
    };
  });
}
