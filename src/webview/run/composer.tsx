import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { headline } from "../../run/format.ts";
import type { RunState } from "../../run/state.ts";
import { Icon, IconButton } from "../icon.tsx";
import { act, draftOf } from "./page-state.ts";
import { TextBox } from "./text-box.tsx";

/** Steers a running agent, or follows up with one that has ended. */
export function Composer({ run }: { run: RunState }): JSX.Element {
  const draft = draftOf(run.id);
  const steers = run.phase !== "ended";
  // A steer reaches the transcript only at the agent's next turn, as the prompt with this number.
  const [sent, setSent] = useState<{ text: string; prompt: number }[]>([]);
  useEffect(() => setSent([]), [steers]);
  const prompts = (): number => run.items.filter(({ kind }) => kind === "prompt").length;
  const waiting = sent.filter(({ prompt }) => steers && prompt > prompts());

  function send(): void {
    const text = draft.value ?? "";
    if (text.trim() === "") return;
    draft.value = undefined;
    if (steers) setSent([...waiting, { text, prompt: Math.max(1, prompts()) + waiting.length + 1 }]);
    act({ type: steers ? "steer" : "follow-up", runId: run.id, text });
  }
  return (
    <>
      {waiting.map(({ text }) => (
        <p class="notice">
          <Icon name="watch" />
          <span>Waiting for the next turn: {headline(text)}</span>
        </p>
      ))}
      <div class="composer">
        <TextBox
          label={steers ? `Steer ${run.agent}` : `Follow up with ${run.agent}`}
          value={draft.value ?? ""}
          onChange={(text) => (draft.value = text)}
          onSubmit={send}
        />
        <IconButton icon="send" label="Send" onClick={send} />
      </div>
    </>
  );
}
