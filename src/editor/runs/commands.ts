import * as vscode from "vscode";
import type { History } from "../../ledger/history.ts";
import { toMarkdown } from "../../ledger/markdown.ts";
import { copyForTerminal } from "../../ledger/terminal-copy.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { headline } from "../../run/format.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { showInPanel, withCures } from "../commands/launch.ts";
import { registerCommands } from "../commands/register.ts";
import { inert } from "../inert.ts";
import { askSaveTarget } from "../ledger/save-file.ts";
import type { Services } from "../services.ts";
import { chooseDispatch, type RunAddress } from "./choose.ts";

type Action = (dispatch: DispatchState, runId: string | undefined) => unknown;

export function registerRunCommands(services: Services, history: History): void {
  const { dispatcher, storage } = services;

  function onRun(title: string, action: Action): (given?: Partial<RunAddress>) => Promise<unknown> {
    return async (given) => {
      const address = await chooseDispatch(history, given, title);
      if (!address) return undefined;
      const dispatch = await history.load(address.dispatchId);
      if (!dispatch) throw new SubagentError("invalid", "That run is no longer stored.");
      return action(dispatch, address.runId);
    };
  }

  registerCommands(services, {
    runAgain: onRun("Run Again", ({ id }) => withCures(services, () => dispatcher.again(id, { onStart: showInPanel }))),
    copyMarkdown: onRun("Copy Run as Markdown", async (dispatch, runId) => {
      await vscode.env.clipboard.writeText(toMarkdown(dispatch, runId));
      vscode.window.setStatusBarMessage("The run was copied as Markdown.", 5000);
    }),
    saveMarkdown: onRun("Save Run as Markdown", async (dispatch, runId) => {
      const target = await askSaveTarget(`${fileStem(dispatch.title)}.md`, { Markdown: ["md"] });
      if (!target) return;
      await vscode.workspace.fs.writeFile(target, Buffer.from(toMarkdown(dispatch, runId)));
      await vscode.commands.executeCommand("vscode.open", target);
    }),
    openInPi: onRun("Open Run in pi", async (dispatch, runId) => {
      const run = await chooseSession(dispatch, runId);
      if (run)
        await vscode.commands.executeCommand(
          "subagent.openPiTerminal",
          await copyForTerminal(storage, dispatch.id, run),
        );
    }),
  });
}

async function chooseSession({ runs }: DispatchState, runId: string | undefined): Promise<RunState | undefined> {
  const started = runs.filter(({ id, session }) => session !== undefined && id === (runId ?? id));
  if (started.length === 0) throw new SubagentError("invalid", "This run never started, so it has no transcript.");
  if (started.length === 1) return started[0];
  const items = started.map((run) => ({ label: inert(run.agent), description: inert(headline(run.step.task)), run }));
  return (await vscode.window.showQuickPick(items, { title: "Open Run in pi", placeHolder: "Choose an agent" }))?.run;
}

function fileStem(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return ["run", ...words.slice(0, 6)].join("-");
}
