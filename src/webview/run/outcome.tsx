import type { JSX } from "preact";
import type { Outcome } from "../../protocol/run-events.ts";
import { cureLabel, describeBudgetStop, headline } from "../../run/format.ts";
import type { RunState } from "../../run/state.ts";
import { act } from "./page-state.ts";

const LONGEST_ERROR = 2000;

function explain({ status, error, budget }: Outcome): string {
  if (budget) return `${describeBudgetStop(budget)}.`;
  if (error) return error.length > LONGEST_ERROR ? headline(error, LONGEST_ERROR) : error;
  return status === "interrupted"
    ? "The window closed before this run had finished."
    : "Stopped before it had finished.";
}

interface NextStep {
  type: "cure" | "continue" | "retry";
  label: string;
}

/** The likeliest comes first. Continue and Retry differ only for a run that has done some work. */
function nextSteps({ items }: RunState, { status, cure }: Outcome, retryLabel: string | undefined): NextStep[] {
  const cures: NextStep[] = cure ? [{ type: "cure", label: cureLabel(cure) }] : [];
  if (retryLabel === undefined) return cures;
  const resume: NextStep = { type: "continue", label: "Continue" };
  const retry: NextStep = { type: "retry", label: retryLabel };
  const hasWorked = items.some(({ kind }) => kind !== "prompt" && kind !== "notice");
  return [...cures, ...(status === "failed" ? [retry, resume] : [resume, retry]).slice(0, hasWorked ? 2 : 1)];
}

/** Why a run did not finish, with the next steps. `retryLabel` is absent for a run that only its caller can repeat. */
export function OutcomeBox({ run, retryLabel }: { run: RunState; retryLabel: string | undefined }): JSX.Element | null {
  const { id: runId, outcome } = run;
  if (!outcome || outcome.status === "ok" || outcome.status === "skipped") return null;
  return (
    <div class={`outcome ${outcome.status}`}>
      <p>{explain(outcome)}</p>
      <div class="buttons">
        {nextSteps(run, outcome, retryLabel).map(({ type, label }, index) => (
          <button
            key={type}
            class={index === 0 && outcome.status !== "cancelled" ? "primary" : undefined}
            onClick={() => act({ type, runId })}
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
