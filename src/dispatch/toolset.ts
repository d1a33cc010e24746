import type { Agent } from "../agents/definition.ts";
import { nearest } from "../agents/nearest.ts";
import { canDelegate, isDenied } from "../policy/abilities.ts";
import type { Inventory } from "../protocol/bridge.ts";
import { SubagentError } from "../protocol/errors.ts";
import { CREATE_TOOL, matchesTool, TASK_ALIAS, TASK_TOOL } from "../protocol/tools.ts";
import type { HostTool, Ports } from "./ports.ts";

export interface Toolset {
  /** Every tool that the run starts with. */
  names: string[];
  /** Whether it also gets the tools that pi's extensions activate later. */
  open: boolean;
  hostTools: HostTool[];
  missing: string[];
}

type ToolPorts = Pick<Ports, "hostTools" | "editor" | "consent">;

export function coordinatorTools(ports: ToolPorts, templates: boolean): Toolset {
  const hostTools = ports.hostTools().filter(({ name }) => name === CREATE_TOOL);
  const names = [TASK_TOOL, ...(templates ? [TASK_ALIAS] : []), ...hostTools.map(({ name }) => name)];
  return { names, open: false, hostTools, missing: [] };
}

export function resolveTools(ports: ToolPorts, agent: Agent, inventory: Inventory): Toolset {
  const delegation = canDelegate(agent) ? [TASK_TOOL] : [];
  const dropped = ports.consent.droppedTools(agent);
  const listed = agent.tools?.filter((name) => !delegation.includes(name));
  const toolset: Toolset = { names: [], open: !listed && !agent.readOnly, hostTools: [], missing: [] };

  for (const name of listed ?? inventory.defaultTools) {
    const inPi = inventory.tools.filter((tool) => matchesTool(name, tool));
    const ours = ports.hostTools().find((tool) => tool.name === name && name !== CREATE_TOOL);
    const hostTool = listed && (ours ?? (inPi.length > 0 ? undefined : ports.editor.tool(name)));
    if (hostTool) toolset.hostTools.push(hostTool);
    else if (inPi.length === 0 && !dropped.includes(name)) toolset.missing.push(name);
    toolset.names.push(...(hostTool ? [hostTool.name] : inPi));
  }
  toolset.names = [...new Set([...toolset.names.filter((name) => !isDenied(agent, name)), ...delegation])];
  return toolset;
}

export function missingToolsError({ name, file }: Agent, missing: string[], inventory: Inventory): SubagentError {
  const described = missing.map((tool) => {
    if (tool === TASK_TOOL)
      return `${tool} (${file ? "it needs allowSubagents: true" : "an ad-hoc task cannot delegate"})`;
    const near = nearest(tool, inventory.tools);
    return near ? `${tool} (did you mean ${near}?)` : tool;
  });
  const message = `${name} lists ${missing.length === 1 ? "a tool" : "tools"} that it cannot have here: ${described.join(", ")}.`;
  return new SubagentError("unavailable", message, file ? { kind: "drop-tools", file, tools: missing } : undefined);
}
