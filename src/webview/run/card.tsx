import type { ComponentChild, JSX } from "preact";
import { useState } from "preact/hooks";
import { withEllipsis } from "../../run/cut.ts";
import { formatCost, headline } from "../../run/format.ts";
import type { RunState } from "../../run/state.ts";
import { describeCall } from "../../run/tool-line.ts";
import { Changes } from "../changes.tsx";
import { Findings } from "../findings.tsx";
import { Icon, IconButton } from "../icon.tsx";
import { Composer } from "./composer.tsx";
import { firstWords, latestWords } from "./excerpts.ts";
import { OutcomeBox } from "./outcome.tsx";
import { act, chosenOpen } from "./page-state.ts";
import { QuestionBox } from "./question.tsx";
import { holdStill } from "./scroll.ts";
import { StandingIcon, standingLabel, standingOf } from "./status.tsx";
import { Transcript } from "./transcript.tsx";
import { Elapsed, Usage } from "./usage.tsx";

const COPIED_MS = 1500;

export interface CardProps {
  run: RunState;
  /** Until the reader chooses. */
  openByDefault: boolean;
  /** Absent where the user cannot start the run again: a nested run, or an attempt that was replaced. */
  retryLabel?: string;
  takesFollowUp?: boolean;
  note?: string;
  /** The runs that one call delegated, or without a call, all that this run did. */
  drawDelegated: (runId: string, callId?: string) => ComponentChild;
}

export function Card({ run, openByDefault, retryLabel, takesFollowUp, note, drawDelegated }: CardProps): JSX.Element {
  const { id: runId, agent, phase, session } = run;
  const chosen = chosenOpen(runId);
  const open = chosen.value ?? openByDefault;
  const standing = standingOf(run);
  const hasTranscript = open && run.items.length > 0;
  const takesMessages = phase !== "ended" || takesFollowUp;

  function toggle(): void {
    holdStill();
    chosen.value = !open;
  }
  /** A card that the reader is using must not fold when the next step starts. */
  function keepOpen(): void {
    chosen.value = true;
  }

  return (
    <section id={runId} class={`card ${standing}`} aria-label={agent}>
      <div class="card-head">
        <h2>
          <button class="toggle" aria-expanded={open} onClick={toggle}>
            <Icon name={open ? "chevron-down" : "chevron-right"} />
            <StandingIcon standing={standing} />
            <span class="agent">{agent}</span>
            <span class="facts">
              {note && `${note} · `}
              {standingLabel(standing)}
              {session && [" · ", <Elapsed run={run} />]}
              {run.tally.turns > 0 && ` · ${formatCost(run.tally)}`}
            </span>
          </button>
        </h2>
        {phase === "ended" && session && (
          <IconButton
            icon="terminal"
            label="Open in pi"
            onClick={() => act({ type: "command", command: "openInPi", runId })}
          />
        )}
        {run.output !== "" && <CopyButton runId={runId} />}
        {phase !== "ended" && (
          <IconButton icon="stop-circle" label={`Cancel ${agent}`} onClick={() => act({ type: "cancel", runId })} />
        )}
      </div>
      {hasTranscript ? (
        <div class="card-body" onPointerDown={keepOpen} onWheel={keepOpen} onFocusIn={keepOpen}>
          <Transcript run={run} drawDelegated={(callId) => drawDelegated(runId, callId)} />
        </div>
      ) : (
        [<Gist run={run} />, drawDelegated(runId)]
      )}
      {run.questions.map((question) => (
        <QuestionBox key={question.id} run={run} question={question} />
      ))}
      {run.findings && <Findings view={run.findings} send={(action) => act({ type: "findings", action })} />}
      {run.changes && <Changes view={run.changes} send={(action) => act({ type: "changes", action })} />}
      <OutcomeBox run={run} retryLabel={retryLabel} />
      {open && session && (
        <div class="card-foot" onFocusIn={keepOpen}>
          {takesMessages && <Composer run={run} />}
          <Usage run={run} />
        </div>
      )}
    </section>
  );
}

/** A folded card's two lines: what it was asked, and what it is doing or what it said. */
function Gist({ run }: { run: RunState }): JSX.Element {
  const { request, task } = run.step;
  const said = run.outcome?.status === "skipped" ? (run.outcome.error ?? "") : run.output;
  const latest = run.phase === "running" ? activity(run) : firstWords(said);
  return (
    <div class="gist">
      {request === undefined && <p class="muted">{headline(withEllipsis(task), 160)}</p>}
      {latest && (
        <p class={isWriting(run) ? "tail" : undefined}>
          <span>{latest}</span>
        </p>
      )}
    </div>
  );
}

function isWriting({ items, phase }: RunState): boolean {
  return phase === "running" && items.at(-1)?.kind === "text";
}

function activity({ items }: RunState): string {
  const item = items.at(-1);
  if (!item || item.kind === "prompt") return "Starting…";
  if (item.kind === "thinking") return "Thinking…";
  return item.kind === "tool" ? describeCall(item.name, item.args) : latestWords(item.text);
}

function CopyButton({ runId }: { runId: string }): JSX.Element {
  const [copied, setCopied] = useState(false);
  function copy(): void {
    act({ type: "copy", runId });
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : "Copy Reply"} onClick={copy} />;
}
