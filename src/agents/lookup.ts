import type { AgentInfo } from "../protocol/api.ts";
import type { Agent, Definition, FileProblem, Listing } from "./definition.ts";

/** The file that a name stands for. A broken or disabled file still wins, so that nothing is swapped silently. */
export function winner<T extends Definition>(definitions: readonly T[], name: string): T | undefined {
  const wanted = name.normalize();
  return definitions.findLast((definition) => definition.name === wanted && !definition.duplicateOf);
}

/** The definition that each name stands for. */
export function winners<D extends Definition>(all: readonly D[]): D[] {
  return [...Map.groupBy(all, ({ name }) => name)].flatMap(([name, namesakes]) => winner(namesakes, name) ?? []);
}

/** The next lower file that this one hides. */
export function shadowedBy<T extends Definition>(definitions: readonly T[], definition: Definition): T | undefined {
  const index = definitions.findIndex(({ file }) => file === definition.file);
  return index < 0 || definition.duplicateOf ? undefined : winner(definitions.slice(0, index), definition.name);
}

export function allOf({ agents, workflows }: Listing): Definition[] {
  return [...agents, ...workflows];
}

/** Why a file cannot run, if it cannot. */
export function obstacleOf({ problems }: Definition): FileProblem | undefined {
  return problems.find(({ severity }) => severity === "error");
}

export function toAgentInfo({ name, description, source, file, tools, runnable, problems }: Agent): AgentInfo {
  return {
    name,
    description,
    source,
    file,
    ...(tools && { tools: [...tools] }),
    runnable,
    problems: problems.map(({ severity, message, line }) => ({ severity, message, line })),
  };
}
