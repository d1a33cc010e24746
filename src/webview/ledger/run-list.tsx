import type { JSX } from "preact";
import type { Filter, ListedRun } from "../../protocol/ledger.ts";
import { formatCost, formatDuration, plural, STATUS_LABELS } from "../../run/format.ts";
import { formatMoment, STATUS_ICONS } from "../../run/listing.ts";
import { Icon } from "../icon.tsx";

export interface RunListActions {
  onOpen: (dispatchId: string, runId: string) => void;
  onTimeline: (dispatchId: string) => void;
}

interface Props extends RunListActions {
  runs: ListedRun[];
  groupBy: Filter["groupBy"];
}

export function RunList({ runs, groupBy, onOpen, onTimeline }: Props): JSX.Element {
  return (
    <ul class="runs" aria-label="Runs, newest first">
      {runs.map(({ id, dispatchId, at, agent, models, status, ms, tally, title, workspace }) => (
        <li key={id}>
          <span class={`status ${status}`}>
            <Icon name={STATUS_ICONS[status]} /> {STATUS_LABELS[status]}
          </span>
          <span class="task">
            {title === undefined ? (
              <i class="muted">
                {workspace === undefined ? "Transcript deleted" : `In ${workspace || "another workspace"}`}
              </i>
            ) : (
              <button class="link" onClick={() => onOpen(dispatchId, id)}>
                {title}
              </button>
            )}
          </span>
          <span class="muted">{groupBy === "model" ? agent : models.join(", ")}</span>
          <span class="muted">{formatMoment(at)}</span>
          <span class="number">{plural(tally.turns, "turn")}</span>
          <span class="number">{formatDuration(ms)}</span>
          <span class="number">{formatCost(tally)}</span>
          <button class="link" onClick={() => onTimeline(dispatchId)}>
            Timeline
          </button>
        </li>
      ))}
    </ul>
  );
}
