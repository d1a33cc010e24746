import type { Definition } from "../../agents/definition.ts";
import { obstacleOf, winners } from "../../agents/lookup.ts";
import { describeAbilities, describeTools } from "../../policy/abilities.ts";
import type { AgentStats, Source } from "../../protocol/api.ts";
import { formatDollars, formatDuration, formatTokens, headline, plural } from "../../run/format.ts";
import { totalTokens } from "../../run/tally.ts";
import type { Services } from "../services.ts";
import { workspaceListings } from "../workspace.ts";
import { literal } from "./markdown.ts";
import type { Reply } from "./reply.ts";

const SOURCES: Record<Source, string> = { project: "project", user: "yours", builtin: "built-in" };

/** What each name stands for, as the dispatcher finds it: the first folder that has a name decides it. */
export async function definitions({ catalog }: Pick<Services, "catalog">): Promise<Definition[]> {
  const listings = await workspaceListings(catalog);
  const all = listings.flatMap(({ agents, workflows }) => [...winners(agents), ...winners(workflows)]);
  const firsts = [...Map.groupBy(all, ({ kind, name }) => `${kind} ${name}`).values()].flatMap(
    ([first]) => first ?? [],
  );
  return firsts.sort((a, b) => a.name.localeCompare(b.name));
}

export function listDefinitions(all: readonly Definition[], reply: Reply): void {
  for (const [kind, heading] of Object.entries({ agent: "Agents", workflow: "Workflows" })) {
    const lines = all
      .filter((each) => each.kind === kind)
      .map((each) => `- ${title(each)}: ${literal(headline(obstacleOf(each)?.message ?? each.description, 160))}`);
    if (lines.length > 0) reply.paragraph([`### ${heading}`, ...lines].join("\n"));
  }
}

export function showDefinition(definition: Definition, reply: Reply): void {
  reply.write(`${title(definition)} `);
  reply.anchor({ files: [definition.file] });
  reply.paragraph(`\n\n${literal(headline(definition.description, 2000))}`);
  const facts =
    definition.kind === "agent"
      ? [`Tools: ${describeTools(definition)}`, `Model: ${definition.model ?? "inherited"}`]
      : definition.steps.map(({ agent, task }) => `${agent}: ${headline(task)}`);
  const problems = definition.problems.map(({ severity, line, message }) => `Line ${line}, ${severity}: ${message}`);
  reply.paragraph([...facts, ...problems].map((fact) => `- ${literal(fact)}`).join("\n"));
}

function title(definition: Definition): string {
  const what =
    definition.kind === "agent"
      ? describeAbilities(definition)
      : definition.steps.map(({ agent }) => agent).join(" → ");
  const facts = [SOURCES[definition.source], definition.runnable ? what : "cannot run"];
  return `**${literal(definition.name)}** (${literal(facts.join(" · "))})`;
}

/** A list, since a table does not fit the width of the Chat view. */
export function describeStats(agents: readonly AgentStats[]): string {
  if (agents.length === 0) return "No agent has run in this workspace since the last reset.";
  const lines = agents.map(({ agent, runs, ok, failed, budgetStops, usage, averageMs }) => {
    const endings = [
      `${ok} done`,
      failed > 0 && `${failed} failed`,
      budgetStops > 0 && plural(budgetStops, "budget stop"),
    ];
    const facts = [
      usage.cost === null ? "cost unknown" : formatDollars(usage.cost),
      `${formatTokens(totalTokens(usage))} tokens`,
      runs > 0 && `${plural(runs, "run")} (${endings.filter(Boolean).join(", ")})`,
      runs > 0 && `${formatDuration(averageMs)} on average`,
    ];
    return `- **${literal(agent)}**: ${literal(facts.filter(Boolean).join(" · "))}`;
  });
  return lines.join("\n");
}
