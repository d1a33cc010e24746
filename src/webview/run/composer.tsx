import type { JSX } from "preact";
import type { RunState } from "../../run/state.ts";
import { IconButton } from "../icon.tsx";
import { act, draftOf } from "./page-state.ts";
import { TextBox } from "./text-box.tsx";

/** Steers a running agent, or follows up with one that has ended. */
export function Composer({ run }: { run: RunState }): JSX.Element {
  const draft = draftOf(run.id);
  const steers = run.phase !== "ended";
  function send(): void {
    const text = draft.value ?? "";
    if (text.trim() === "") return;
    draft.value = undefined;
    act({ type: steers ? "steer" : "follow-up", runId: run.id, text });
  }
  return (
    <div class="composer">
      <TextBox
        label={steers ? `Steer ${run.agent}` : `Follow up with ${run.agent}`}
        value={draft.value ?? ""}
        onChange={(text) => (draft.value = text)}
        onSubmit={send}
      />
      <IconButton icon="send" label="Send" onClick={send} />
    </div>
  );
}
