import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { runsOf, stagesOf } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { Card, type CardProps } from "./card.tsx";
import { shown } from "./page-state.ts";

/** Runs that go side by side are unfolded only if there are at most this many. */
const FEW = 2;

/** The top-level runs of a dispatch, as numbered steps if some wait for others. */
export function Runs({ dispatch }: { dispatch: DispatchState }): JSX.Element {
  const stages = stagesOf(runsOf(dispatch));
  const current = stages.findLast((runs) => runs.some(({ items }) => items.length > 0)) ?? stages[0];
  const retryLabel = stages.length > 1 ? "Retry from This Step" : "Retry";
  function draw(runs: RunState[]): JSX.Element[] {
    // A step that is under way has its hand-over already, and would not see a later reply.
    const isHandedOver = stages
      .slice(stages.indexOf(runs) + 1)
      .some((later) => later.some(({ phase }) => phase !== "ended"));
    return runs.flatMap((run) => [
      ...earlierAttempts(dispatch, run).map((attempt, index) => (
        <StableCard key={attempt.id} run={attempt} openByDefault={false} note={`Attempt ${index + 1}`} />
      )),
      <StableCard
        key={run.id}
        run={run}
        openByDefault={runs.length <= FEW && runs === current}
        retryLabel={retryLabel}
        takesFollowUp={!isHandedOver}
      />,
    ]);
  }
  return <Stages stages={stages} draw={draw} />;
}

function Delegated({ runId, callId }: { runId: string; callId?: string }): JSX.Element | null {
  const dispatch = shown.value;
  const calls = new Set(dispatch?.runs.flatMap(({ parent }) => (parent?.runId === runId ? [parent.callId] : [])));
  const wanted = [...calls].filter((id) => callId === undefined || id === callId);
  if (!dispatch || wanted.length === 0) return null;
  const draw = (runs: RunState[]): JSX.Element[] =>
    runs.map((run) => <StableCard key={run.id} run={run} openByDefault={false} />);
  return (
    <div class="delegated">
      {wanted.map((id) => (
        <Stages key={id} stages={stagesOf(runsOf(dispatch, { runId, callId: id }))} draw={draw} />
      ))}
    </div>
  );
}

function Stages({ stages, draw }: { stages: RunState[][]; draw: (runs: RunState[]) => JSX.Element[] }): JSX.Element {
  if (stages.length <= 1) return <div class="cards">{stages.map(draw)}</div>;
  return (
    <ol class="steps">
      {stages.map((runs) => (
        <li class="cards">{draw(runs)}</li>
      ))}
    </ol>
  );
}

/** Leaves a card alone while the events are for other runs. */
function StableCard(props: Omit<CardProps, "drawDelegated">): JSX.Element {
  return useMemo(
    () => <Card {...props} drawDelegated={(runId, callId) => <Delegated runId={runId} callId={callId} />} />,
    [props.run, props.openByDefault, props.retryLabel, props.takesFollowUp, props.note],
  );
}

function earlierAttempts(dispatch: DispatchState, run: RunState): RunState[] {
  const replaced = dispatch.runs.find(({ id }) => id === run.replaces);
  return replaced ? [...earlierAttempts(dispatch, replaced), replaced] : [];
}
