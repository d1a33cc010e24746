import type { Step } from "../protocol/run-events.ts";
import type { RunState } from "../run/state.ts";

/** A single reply is handed over byte for byte. Several are told apart by headings. */
export function handoverOf(runs: readonly Pick<RunState, "agent" | "output">[]): string {
  if (runs.length === 1) return runs[0]?.output ?? "";
  return runs.map(({ agent, output }, index) => `# Reply ${index + 1}, from ${agent}\n\n${output}`).join("\n\n");
}

/** One pass, so that a placeholder inside a value stays text. One without a value stays too. */
export function fillTask(
  { task, request }: Pick<Step, "task" | "request">,
  given: { previous?: string; diff?: string },
): string {
  const values: Record<string, string | undefined> = { ...given, task: request };
  return task.replace(/\{(task|previous|diff)\}/g, (placeholder, name: string) => values[name] ?? placeholder);
}
