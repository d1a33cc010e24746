import type { JSX } from "preact";
import type { Answer, Question } from "../../protocol/run-events.ts";
import { isCut, withEllipsis } from "../../run/cut.ts";
import type { RunState } from "../../run/state.ts";
import { Icon } from "../icon.tsx";
import { act, draftOf, shown } from "./page-state.ts";
import { TextBox } from "./text-box.tsx";

export function QuestionBox({ run, question }: { run: RunState; question: Question }): JSX.Element {
  const { id: questionId, kind, title, message, options = [], text = "" } = question;
  const isHandover = kind === "handover";
  // A retried step asks about the same hand-over again, and the user's edits must still be there.
  const draft = draftOf(isHandover ? `${shown.peek()?.id} ${run.stage} ${text}` : `${run.id} ${questionId}`);
  const hasText = kind !== "select" && kind !== "confirm";
  const heading = isHandover ? title : `${run.agent} asks: ${title}`;

  function answer(value: Answer): void {
    act({ type: "answer", runId: run.id, questionId, answer: value });
  }
  function submit(): void {
    if (draft.value === undefined) act({ type: "accept", runId: run.id, questionId });
    else answer(draft.value);
  }
  function choice(label: string, value: Answer, style?: "primary"): JSX.Element {
    return (
      <button class={style} onClick={() => answer(value)}>
        {label}
      </button>
    );
  }

  return (
    <div class="question" role="group" aria-label={heading}>
      <p class="question-title" role="alert">
        <Icon name={isHandover ? "debug-pause" : "question"} />
        <strong>{heading}</strong>
      </p>
      {message && <p>{withEllipsis(message)}</p>}
      {hasText && (
        <TextBox
          label={isHandover ? `Hand-over to ${run.agent}` : "Answer"}
          value={draft.value ?? withEllipsis(text)}
          long={kind !== "input"}
          readOnly={isCut(text)}
          onChange={(value) => (draft.value = value)}
          onSubmit={submit}
        />
      )}
      {isCut(text) && <p class="muted">This text is too long to edit here. All of it will be passed on unchanged.</p>}
      <div class="buttons">
        {hasText && (
          <button class="primary" onClick={submit}>
            {isHandover ? "Continue" : "Answer"}
          </button>
        )}
        {kind === "confirm" && [choice("Yes", true, "primary"), choice("No", false)]}
        {kind === "select" && options.map((option) => choice(option, option))}
        {choice(isHandover ? "Cancel Chain" : "Dismiss", undefined)}
      </div>
    </div>
  );
}
