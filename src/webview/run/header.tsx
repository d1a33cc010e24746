import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCost, formatTally } from "../../run/format.ts";
import { dispatchStatus, dispatchTally, runsOf, stagesOf } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import { Icon, IconButton } from "../icon.tsx";
import { act } from "./page-state.ts";
import { revealRun } from "./scroll.ts";
import { StandingIcon, standingLabel, standingOf } from "./status.tsx";
import { Meter } from "./usage.tsx";

const COMMANDS = [
  { command: "runAgain", icon: "debug-rerun", label: "Run Again" },
  { command: "sendToChat", icon: "comment-discussion", label: "Send to Chat" },
  { command: "copyMarkdown", icon: "markdown", label: "Copy as Markdown" },
  { command: "saveMarkdown", icon: "save", label: "Save as Markdown" },
  { command: "showTimeline", icon: "graph", label: "Show Timeline" },
  { command: "deleteRun", icon: "trash", label: "Delete Run" },
] as const;

export function Header({ dispatch }: { dispatch: DispatchState }): JSX.Element {
  const status = dispatchStatus(dispatch);
  const asking = dispatch.runs.find(({ questions }) => questions.length > 0);
  const standing = asking ? "waiting" : status;
  const tally = dispatchTally(dispatch);
  const header = useRef<HTMLElement>(null);
  // Whatever takes focus or is revealed must clear this bar, which stays on top.
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => {
      document.documentElement.style.scrollPaddingTop = `${(entry?.target.clientHeight ?? 0) + 8}px`;
    });
    if (header.current) observer.observe(header.current);
    return () => observer.disconnect();
  }, []);

  return (
    <header ref={header} class="dispatch-head">
      <h1 title={dispatch.title}>{dispatch.title}</h1>
      <div class="summary">
        <StandingIcon standing={standing} />
        <p>
          <span role="status">{standingLabel(standing)}</span>
          <span class="muted" title={formatTally(tally)}>
            {[progress(dispatch), tally.turns > 0 && formatCost(tally)].map((fact) => fact && ` · ${fact}`)}
          </span>
          {asking && [
            " ",
            <button class="link" onClick={() => revealRun(asking.id)}>
              Show
            </button>,
          ]}
        </p>
      </div>
      <div class="toolbar">
        {status === "running" ? (
          <button onClick={() => act({ type: "cancel" })}>
            <Icon name="stop-circle" />
            {dispatch.runs.length > 1 ? "Cancel All" : "Cancel"}
          </button>
        ) : (
          COMMANDS.map(({ command, icon, label }) => (
            <IconButton icon={icon} label={label} onClick={() => act({ type: "command", command })} />
          ))
        )}
      </div>
      <Meter label="Cost cap" kind="cost" used={tally.cost - dispatch.capFrom} limit={dispatch.maxCost} />
    </header>
  );
}

function progress(dispatch: DispatchState): string | undefined {
  const runs = runsOf(dispatch);
  const stages = stagesOf(runs);
  if (stages.length > 1) {
    const at = stages.findIndex((stage) => stage.some(({ outcome }) => outcome?.status !== "ok"));
    return at === -1 ? `${stages.length} steps` : `step ${at + 1} of ${stages.length}`;
  }
  if (runs.length <= 1) return undefined;
  const counts = [...Map.groupBy(runs, standingOf)];
  return counts.map(([standing, { length }]) => `${length} ${standingLabel(standing).toLowerCase()}`).join(", ");
}
