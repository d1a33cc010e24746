import type { AgentInfo } from "../protocol/api.ts";
import type { Agent, Definition } from "./definition.ts";

export { nearest } from "./nearest.ts";
export { toPiToolName } from "./tool-names.ts";

/** The file that a name stands for. A broken or disabled file still wins, so that nothing is swapped silently. */
export function winner<T extends Definition>(definitions: readonly T[], name: string): T | undefined {
  const wanted = name.normalize();
  return definitions.findLast((definition) => definition.name === wanted && !definition.duplicateOf);
}

/** The next lower file that this one hides. */
export function shadowedBy<T extends Definition>(definitions: readonly T[], definition: Definition): T | undefined {
  const index = definitions.findIndex(({ file }) => file === definition.file);
  return index < 0 || definition.duplicateOf ? undefined : winner(definitions.slice(0, index), definition.name);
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
