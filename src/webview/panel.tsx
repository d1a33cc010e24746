import { render, type JSX } from "preact";
import type { HostMessage } from "../protocol/panel.ts";
import { reduce } from "../run/reducer.ts";
import { isLive } from "../run/select.ts";
import type { DispatchState } from "../run/state.ts";
import "./base.css";
import { Changes } from "./changes.tsx";
import { CodeHover, showPreview } from "./run/code-link.tsx";
import { Header } from "./run/header.tsx";
import { act, draftOf, host, now, shown } from "./run/page-state.ts";
import { followGrowth, revealRun, startAtTop } from "./run/scroll.ts";
import { Runs } from "./run/tree.tsx";
import "./run/card.css";
import "./run/page.css";
import "./run/transcript.css";

let hostClockAhead = 0;

function Page(): JSX.Element | null {
  const dispatch = shown.value;
  if (dispatch === null) return null;
  if (!dispatch) {
    return (
      <div class="empty">
        <h1>No run to show</h1>
        <p class="muted">Give an agent a task and watch it work here. Past runs are in the Subagents sidebar.</p>
        <button class="primary" onClick={() => host.postMessage({ type: "run-agent" })}>
          Run Agent
        </button>
      </div>
    );
  }
  return (
    <div key={dispatch.id}>
      <Header dispatch={dispatch} />
      <div class="dispatch-body">
        <Runs dispatch={dispatch} />
        {dispatch.changes && <Changes view={dispatch.changes} send={(action) => act({ type: "changes", action })} />}
      </div>
      <CodeHover />
    </div>
  );
}

function tick(): void {
  now.value = Date.now() + hostClockAhead;
}

function receive(message: HostMessage<DispatchState>): void {
  switch (message.type) {
    case "snapshot": {
      const { dispatch } = message;
      if (dispatch?.id !== shown.value?.id) startAtTop(!!dispatch && isLive(dispatch) && dispatch.mode !== "parallel");
      host.setState({ dispatchId: dispatch?.id });
      hostClockAhead = message.now - Date.now();
      shown.value = dispatch;
      return tick();
    }
    case "events":
      shown.value = message.events.reduce(reduce, shown.value ?? undefined);
      return;
    case "reveal":
      return revealRun(message.runId);
    case "preview":
      return showPreview(message);
    case "unsent": {
      const draft = draftOf(message.runId);
      draft.value = draft.value ? `${message.text}\n${draft.value}` : message.text;
    }
  }
}

const root = document.getElementById("root") ?? document.body;
render(<Page />, root);
followGrowth(root);
setInterval(tick, 1000);
addEventListener("message", ({ data }: MessageEvent<HostMessage<DispatchState>>) => receive(data));
host.postMessage({ type: "ready" });
