import type { JSX } from "preact";
import type { Lane, Timeline } from "../../protocol/ledger.ts";
import { formatCost, formatDuration, STATUS_LABELS } from "../../run/format.ts";
import { formatMoment } from "../../run/listing.ts";
import type { RunListActions } from "./run-list.tsx";

/** A longer wait with nothing running, as before a follow-up on the next day, is left out of the scale. */
const LONGEST_GAP_MS = 60_000;

export function TimelineChart({
  timeline,
  onOpen,
}: { timeline: Timeline } & Pick<RunListActions, "onOpen">): JSX.Element {
  const { dispatchId, title, lanes } = timeline;
  const spans = lanes.flatMap((lane) => lane.spans).toSorted((a, b) => a.from - b.from);
  const start = spans[0]?.from ?? 0;
  const gaps = gapsIn(spans);
  const offset = (at: number): number =>
    gaps.reduce((ms, { from, to }) => (at >= to ? ms - (to - from) : ms), at - start);
  const length = Math.max(1, ...spans.map(({ to }) => offset(to)));
  const percent = (ms: number): string => `${(100 * ms) / length}%`;
  const shallowest = Math.min(...lanes.map(({ depth }) => depth));

  return (
    <section id="timeline" tabIndex={-1} aria-labelledby="timeline-heading">
      <h2 id="timeline-heading">
        Timeline <span class="muted">{[title, start && formatMoment(start)].filter(Boolean).join(" · ")}</span>
      </h2>
      {lanes.length === 0 && <p class="muted">No run of this dispatch has started.</p>}
      <ul class="lanes">
        {lanes.map(({ runId, agent, depth, status, tally, spans: own }) => (
          <li key={runId}>
            <span class="label" title={agent} style={{ paddingLeft: `${(depth - shallowest) * 16}px` }}>
              {title === undefined ? (
                agent
              ) : (
                <button class="link" onClick={() => onOpen(dispatchId, runId)}>
                  {agent}
                </button>
              )}
            </span>
            <svg
              role="img"
              aria-label={`From ${formatDuration(offset(own[0]?.from ?? start))} to ${formatDuration(offset(own.at(-1)?.to ?? start))}`}
            >
              {gaps.map(({ from }) => (
                <line key={from} class="gap" x1={percent(offset(from))} x2={percent(offset(from))} y2="100%" />
              ))}
              {own.map(({ from, to }) => (
                <rect
                  key={from}
                  class={status}
                  x={percent(offset(from))}
                  width={percent(Math.max(to - from, length / 200))}
                  height="100%"
                  rx="2"
                />
              ))}
            </svg>
            <span class="number">
              {STATUS_LABELS[status]} · {formatDuration(own.reduce((ms, { from, to }) => ms + to - from, 0))} ·{" "}
              {formatCost(tally)}
            </span>
          </li>
        ))}
        {lanes.length > 0 && (
          <li aria-hidden="true">
            <span />
            <span class="axis muted">
              <span>0 s</span>
              {gaps.length > 0 && <span>long pauses left out</span>}
              <span>{formatDuration(length)}</span>
            </span>
          </li>
        )}
      </ul>
    </section>
  );
}

/** `spans` are in the order of their starts. */
function gapsIn(spans: Lane["spans"]): Lane["spans"] {
  const gaps: Lane["spans"] = [];
  let busyUntil = spans[0]?.from ?? 0;
  for (const { from, to } of spans) {
    if (from - busyUntil > LONGEST_GAP_MS) gaps.push({ from: busyUntil, to: from });
    busyUntil = Math.max(busyUntil, to);
  }
  return gaps;
}
