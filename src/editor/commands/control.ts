import * as vscode from "vscode";
import type { Ports } from "../../dispatch/ports.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { headline, STATUS_LABELS } from "../../run/format.ts";
import { findRun, isReplaced, statusOf } from "../../run/select.ts";
import type { RunState } from "../../run/state.ts";
import { inert } from "../inert.ts";
import type { RunAddress } from "../runs/choose.ts";
import type { Services } from "../services.ts";
import { showInPanel, withCures } from "./launch.ts";
import { askText } from "./pickers.ts";
import { registerCommands } from "./register.ts";

const isLive = ({ phase }: RunState): boolean => phase !== "ended";
const hasStopped = ({ outcome }: RunState): boolean =>
  outcome !== undefined && !["ok", "skipped"].includes(outcome.status);

/** The commands that act on runs: the one named, else the only one that fits, else the one that the user picks. */
export function registerControlCommands(services: Services, history: Pick<Ports, "load">): void {
  const { dispatcher, store } = services;

  async function choose(
    { dispatchId, runId }: Partial<RunAddress>,
    fits: (run: RunState) => boolean,
    verb: string,
  ): Promise<{ dispatchId: string; run: RunState } | undefined> {
    const dispatches = dispatchId === undefined ? store.recent() : [(await history.load(dispatchId)) ?? []].flat();
    const items = dispatches.flatMap((dispatch) =>
      dispatch.runs
        .filter((run) => (runId ?? run.id) === run.id && fits(run) && !isReplaced(dispatch, run.id))
        .map((run) => ({
          label: inert(run.agent),
          description: STATUS_LABELS[statusOf(run)],
          detail: inert(headline(run.step.request ?? run.step.task)),
          dispatchId: dispatch.id,
          run,
        })),
    );
    if (items.length === 0)
      throw new SubagentError("invalid", `This window has no run to ${verb}.`, { kind: "show-runs" });
    return items.length === 1 ? items[0] : vscode.window.showQuickPick(items, { placeHolder: `The run to ${verb}` });
  }

  function inPanel<T>(dispatchId: string, attempt: () => Promise<T>): Promise<T | undefined> {
    showInPanel(dispatchId);
    return withCures(services, attempt);
  }

  registerCommands(services, {
    cancelAll: () => dispatcher.cancelAll(),
    cancel: async (address: Partial<RunAddress> = {}) => {
      if (address.dispatchId !== undefined) return dispatcher.cancel(address.dispatchId, address.runId);
      const chosen = await choose(address, isLive, "cancel");
      if (chosen) dispatcher.cancel(chosen.dispatchId, chosen.run.id);
    },
    steer: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, ({ phase }) => phase === "running", "steer");
      const text = chosen && (await askText(`Steer ${chosen.run.agent}`, "Your message"));
      if (!chosen || !text) return;
      const { dispatchId, run } = chosen;
      if (findRun(store.get(dispatchId), run.id)?.phase !== "ended") return dispatcher.steer(run.id, text);
      const late = inert(`${run.agent} ended before your message was sent.`);
      if (await vscode.window.showWarningMessage(late, "Send as Follow-Up"))
        await inPanel(dispatchId, () => dispatcher.resume(dispatchId, run.id, text));
    },
    followUp: async (address: Partial<RunAddress> = {}) => {
      const chosen = await choose(address, (run) => !isLive(run) && run.session !== undefined, "follow up");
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
