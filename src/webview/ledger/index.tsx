import { type JSX, render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import {
  type FromLedgerPage,
  type LedgerView,
  type Query,
  querySchema,
  toLedgerPageSchema,
} from "../../protocol/ledger.ts";
import { formatMoment } from "../../run/listing.ts";
import "../base.css";
import { Caveats } from "./caveats.tsx";
import { CostCharts } from "./cost-charts.tsx";
import { Filters } from "./filters.tsx";
import "./ledger.css";
import { LedgerTable } from "./table.tsx";
import { TimelineChart } from "./timeline.tsx";

declare function acquireVsCodeApi(): {
  postMessage(message: FromLedgerPage): void;
  getState(): unknown;
  setState(state: Query): void;
};

const host = acquireVsCodeApi();

function revealTimeline(): void {
  requestAnimationFrame(() => document.getElementById("timeline")?.focus());
}

function Page(): JSX.Element {
  const [view, setView] = useState<LedgerView>();
  const [error, setError] = useState<string>();
  /** What the user has asked for, until the view of it arrives. */
  const [asked, setAsked] = useState<Query>();

  useLayoutEffect(() => {
    window.addEventListener("message", ({ data }) => {
      const message = toLedgerPageSchema.safeParse(data).data;
      if (message?.type === "reveal-timeline") revealTimeline();
      if (message?.type === "error") setError(message.message);
      if (message?.type !== "view") return;
      setView(message.view);
      setError(undefined);
      setAsked(undefined);
      host.setState(message.view.query);
    });
    host.postMessage({ type: "ready", saved: querySchema.safeParse(host.getState()).data });
  }, []);

  // For the benchmark.
  useLayoutEffect(() => {
    if (view) performance.mark("drawn");
  }, [view === undefined]);

  const query = asked ?? view?.query;
  function ask(change: Partial<Query>): void {
    if (!query) return;
    setAsked({ ...query, ...change });
    host.postMessage({ type: "query", query: { ...query, ...change } });
  }
  const open = (dispatchId: string, runId: string): void => host.postMessage({ type: "open", dispatchId, runId });
  function showTimeline(dispatchId: string): void {
    ask({ dispatchId });
    revealTimeline();
  }

  return (
    <div class="ledger" aria-busy={!view && !error}>
      <header>
        <h1>Ledger</h1>
        {view?.resetAt !== undefined && <span class="muted">since the reset, {formatMoment(view.resetAt)}</span>}
        <div class="actions">
          <button onClick={() => host.postMessage({ type: "export" })}>Export…</button>
          <button onClick={() => host.postMessage({ type: "reset" })}>Reset…</button>
        </div>
      </header>
      {query && <Filters filter={query} onChange={(change) => ask({ ...change, dispatchId: undefined })} />}
      {error && (
        <p class="error" role="alert">
          {error}
        </p>
      )}
      {view?.rows.length === 0 && <p class="empty muted">Nothing has run in this period.</p>}
      {view && view.rows.length > 0 && (
        <>
          <LedgerTable view={view} onRow={(row) => ask({ row })} onOpen={open} onTimeline={showTimeline} />
          <Caveats caveats={view.total.tally.caveats} />
          <CostCharts view={view} />
        </>
      )}
      {view?.timeline && <TimelineChart timeline={view.timeline} onOpen={open} />}
    </div>
  );
}

const root = document.getElementById("root");
if (root) render(<Page />, root);
