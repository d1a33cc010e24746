import type { Agent } from "../agents/definition.ts";
import { EDIT_TOOLS, isExcluded, matchesTool, SHELL_TOOLS, TASK_TOOL, toolCanWrite } from "../protocol/tools.ts";

const PI_DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

type ToolRules = Pick<Agent, "tools" | "excludeTools" | "readOnly" | "allowSubagents">;

export function isDenied({ excludeTools, readOnly }: ToolRules, tool: string): boolean {
  return (readOnly && toolCanWrite(tool)) || isExcluded(excludeTools, tool);
}

export function canDelegate(agent: ToolRules): boolean {
  return agent.allowSubagents && !isDenied(agent, TASK_TOOL);
}

/** What an agent may do, in a few words, from its file alone. */
export function describeAbilities(agent: ToolRules): string {
  const tools = agent.tools ?? PI_DEFAULT_TOOLS.filter((tool) => !isDenied(agent, tool));
  const has = (kind: readonly string[]): boolean => kind.some((tool) => tools.some((name) => matchesTool(name, tool)));
  const others = tools.some((tool) => toolCanWrite(tool) && ![...EDIT_TOOLS, ...SHELL_TOOLS].includes(tool));
  const abilities = [
    has(EDIT_TOOLS) && "edits",
    has(SHELL_TOOLS) && "runs commands",
    (others || (!agent.tools && !agent.readOnly && !has(SHELL_TOOLS))) && "other tools",
    canDelegate(agent) && "delegates",
  ];
  return abilities.filter(Boolean).join(", ") || (tools.length > 0 ? "reads only" : "no tools");
}

export function describeTools(agent: ToolRules): string {
  if (agent.tools) return agent.tools.join(", ") || "none";
  if (agent.readOnly) return "those of pi's default tools that only read";
  const except = agent.excludeTools.length > 0 ? `, except ${agent.excludeTools.join(", ")}` : "";
  return `pi's default tools and your pi extensions' tools${except}`;
}
