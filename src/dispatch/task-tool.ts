import * as z from "zod";
import type { Definition, Listing } from "../agents/definition.ts";
import { winners } from "../agents/lookup.ts";
import { describeAbilities } from "../policy/abilities.ts";
import type { Settings } from "../policy/settings.ts";
import { dispatchSchema } from "../protocol/api.ts";
import { headline } from "../run/format.ts";

/** The list is part of every request. An unknown name's error still finds the nearest of the rest. */
const MAX_LISTED = 60;
const DESCRIPTION_CHARS = 240;

/** The dispatch schema, less what only costs a model tokens. zod checks the real thing. */
export function dispatchParameters(): Record<string, unknown> {
  const { $schema: _draft, ...schema } = z.toJSONSchema(dispatchSchema, {
    override: ({ jsonSchema }) => {
      for (const key of ["pattern", "minimum", "maximum", "exclusiveMinimum", "additionalProperties"])
        delete jsonSchema[key];
    },
  });
  return schema;
}

/** The agents and workflows that a model may ask for, a line each. */
export function describeCallable(
  { agents, workflows }: Listing,
  { confirmProjectAgents }: Pick<Settings, "confirmProjectAgents">,
  mayCall?: readonly string[],
): string {
  function lines<D extends Definition>(
    all: D[],
    callable: (definition: D) => boolean,
    detail: (definition: D) => string,
  ): string {
    const usable = winners(all).filter(
      (each) => each.runnable && (each.source !== "project" || confirmProjectAgents !== "deny"),
    );
    const listed = usable.filter(callable);
    const shown = listed
      .slice(0, MAX_LISTED)
      .map((each) => `- ${each.name} (${detail(each)}): ${headline(each.description, DESCRIPTION_CHARS)}`);
    return (
      [...shown, ...(listed.length > MAX_LISTED ? [`- and ${listed.length - MAX_LISTED} more`] : [])].join("\n") ||
      "none"
    );
  }
  const allowed = (name: string): boolean => mayCall?.includes(name) ?? true;
  const agentLines = lines(agents, ({ name, modelMayCall }) => modelMayCall && allowed(name), describeAbilities);
  const workflowLines = lines(
    workflows,
    ({ steps }) => steps.every(({ agent }) => allowed(agent)),
    ({ steps }) => steps.map(({ agent }) => agent).join(", "),
  );
  return `Agents:\n${agentLines}\nWorkflows:\n${workflowLines}`;
}

export function taskToolDescription(callable: string): string {
  return [
    "Hands work to other agents and returns their replies. Give exactly one of: agent with task; instructions with task, " +
      "for a one-off agent; tasks; chain; workflow with task. An agent sees only its task, so say all that it needs.",
    callable,
  ].join("\n");
}
