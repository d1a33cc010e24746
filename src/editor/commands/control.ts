import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { type DispatchSummary, type RunSummary, summaryOf } from "../../ledger/summary.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { STATUS_LABELS } from "../../run/format.ts";
import { formatMoment } from "../../run/listing.ts";
import { findRun } from "../../run/select.ts";
import { inert } from "../inert.ts";
import { MOST_CHOICES, type RunAddress } from "../runs/choose.ts";
import type { Services } from "../services.ts";
import { showInPanel, withCures } from "./launch.ts";
import { askText } from "./pickers.ts";
import { registerCommands } from "./register.ts";

const isLive = ({ status }: RunSummary): boolean => status === "queued" || status === "running";
const hasStopped = (run: RunSummary): boolean => !isLive(run) && !["ok", "skipped"].includes(run.status);

/** The commands that act on runs: the one named, else the only one that fits, else the one that the user picks. */
export function registerControlCommands(services: Services, history: Pick<History, "load" | "list">): void {
  const { dispatcher, store } = services;

  const live = (): DispatchSummary[] => store.live().map((dispatch) => summaryOf(dispatch, false));

  async function liveAndEnded(): Promise<DispatchSummary[]> {
    return [...live(), ...(await history.list(MOST_CHOICES)).dispatches.filter(({ status }) => status !== "running")];
  }

  async function named(dispatchId: string): Promise<DispatchSummary[]> {
    const dispatch = await history.load(dispatchId);
    return dispatch ? [summaryOf(dispatch, false)] : [];
  }

  async function choose(
    { dispatchId, runId }: Partial<RunAddress>,
    fits: (run: RunSummary) => boolean,
    verb: string,
    among: typeof live | typeof liveAndEnded = liveAndEnded,
  ): Promise<{ dispatchId: string; run: RunSummary } | undefined> {
    const candidates = await (dispatchId === undefined ? among() : named(dispatchId));
    const items = candidates.flatMap((dispatch) =>
      dispatch.runs
        .filter((run) => (runId ?? run.id) === run.id && fits(run) && !run.replaced)
        .map((run) => ({
          label: inert(run.agent),
          description: `${STATUS_LABELS[run.status]} · ${formatMoment(dispatch.at)}`,
          detail: inert(run.task),
          dispatchId: dispatch.id,
          run,
        })),
    );
    const [first] = items;
    if (!first) throw new SubagentError("invalid", `This window has no run to ${verb}.`, { kind: "show-runs" });
    // A run that this window has not seen may be long forgotten, so nothing is spent on it unasked.
    if (items.length === 1 && store.get(first.dispatchId)) return first;
    return vscode.window.showQuickPick(items, { placeHolder: `The run to ${verb}`, matchOnDetail: true });
  }

  function inPanel<T>(dispatchId: string, attempt: () => Promise<T>): Promise<T | undefined> {
    showInPanel(dispatchId);
    return withCures(services, attempt);
  }

  registerCommands(services, {
    cancelAll: () => dispatcher.cancelAll(),
    cancel: async (address: Partial<RunAddress> = {}) => {
      if (address.dispatchId !== undefined) return dispatcher.cancel(address.dispatchId, address.runId);
      const chosen = await choose(address, isLive, "cancel", live);
      if (chosen) dispatcher.cancel(chosen.dispatchId, chosen.run.id);
    },
    steer: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, ({ status }) => status === "running", "steer", live);
      const text = chosen && (await askText(`Steer ${chosen.run.agent}`, "Your message"));
      if (!chosen || !text) return;
      const { dispatchId, run } = chosen;
      if (findRun(store.get(dispatchId), run.id)?.phase !== "ended") return dispatcher.steer(run.id, text);
      const late = inert(`${run.agent} ended before your message was sent.`);
      if (await vscode.window.showWarningMessage(late, "Send as Follow-Up"))
        await inPanel(dispatchId, () => dispatcher.resume(dispatchId, run.id, text));
    },
    followUp: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, (run) => !isLive(run) && run.started, "follow up");
      const text = chosen && (await askText(`Follow up with ${chosen.run.agent}`, "Your message"));
      return chosen && text
        ? inPanel(chosen.dispatchId, () => dispatcher.resume(chosen.dispatchId, chosen.run.id, text))
        : undefined;
    },
    continue: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, hasStopped, "continue");
      return chosen && inPanel(chosen.dispatchId, () => dispatcher.resume(chosen.dispatchId, chosen.run.id));
    },
    retry: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, hasStopped, "retry");
      return chosen && inPanel(chosen.dispatchId, () => dispatcher.retry(chosen.dispatchId, chosen.run.id));
    },
  });
}
