import type { DispatchState } from "../run/state.ts";

/**
 * The runs whose checkouts a run inherits: its caller's, those of the stages before it, or that of the
 * attempt which it replaces. Otherwise itself, if it asks for isolation. It works in the first.
 */
export function checkoutOwners({ runs }: DispatchState, runId: string): string[] {
  if (!runs.some(({ step }) => step.isolation)) return [];
  const owners = new Map<string, string[]>();
  const of = (id: string | undefined): string[] => (id === undefined ? [] : (owners.get(id) ?? []));
  for (const { id, parent, stage, replaces, step } of runs) {
    const earlier = runs.filter(
      (run) => run.stage < stage && run.parent?.runId === parent?.runId && run.parent?.callId === parent?.callId,
    );
    const choices = [
      of(parent?.runId).slice(0, 1),
      [...new Set(earlier.flatMap((run) => of(run.id)))],
      of(replaces),
      step.isolation ? [id] : [],
    ];
    owners.set(id, choices.find((choice) => choice.length > 0) ?? []);
    if (id === runId) break;
  }
  return of(runId);
}
