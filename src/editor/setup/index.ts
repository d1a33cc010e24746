import { join } from "node:path";
import * as vscode from "vscode";
import type { Consent, EditorPort } from "../../dispatch/ports.ts";
import { projectResources } from "../../pi/inputs.ts";
import type { Pi } from "../../pi/runtime.ts";
import { registerCommands } from "../commands/register.ts";
import { selectDefaultModel } from "../models/choices.ts";
import type { Services } from "../services.ts";
import type { Choices } from "../trust/decisions.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { describeSetup } from "./check.ts";
import { openPiTerminal } from "./terminal.ts";

const REPORT = vscode.Uri.parse("subagent-setup:/Subagents Setup.txt");

export interface SetupParts {
  pi: Pi;
  consent: Consent;
  choices: Choices;
  editor: EditorPort;
}

/** The commands that get pi ready: login, the default model, project resources, and the check of it all. */
export function registerSetup(services: Services, { pi, consent, choices, editor }: SetupParts): void {
  const { context, models, log } = services;
  const reportChanged = new vscode.EventEmitter<vscode.Uri>();
  const logins = new Set<vscode.Terminal>();
  let report = "";

  context.subscriptions.push(
    reportChanged,
    vscode.workspace.registerTextDocumentContentProvider(REPORT.scheme, {
      onDidChange: reportChanged.event,
      provideTextDocumentContent: () => report,
    }),
    vscode.window.onDidCloseTerminal((terminal) => {
      if (logins.delete(terminal)) models.refresh().catch((error: Error) => log.error(error));
    }),
  );

  registerCommands(services, {
    getStarted: async () => {
      const walkthrough = `${context.extension.id}#start`;
      // The editor reads extensions' walkthroughs only when something first asks about one, and until then opens its own.
      await vscode.commands
        .executeCommand("welcome.markStepIncomplete", `${walkthrough}#none`)
        .then(undefined, () => {});
      await vscode.commands.executeCommand("workbench.action.openWalkthrough", walkthrough);
    },
    selectModel: () => selectDefaultModel(services),
    login: async () => {
      checkTrusted();
      const terminal = await openPiTerminal(pi, {
        name: "pi login",
        args: ["--no-session", "--extension", context.asAbsolutePath(join("dist", "login.cjs"))],
        message: "Close this terminal when you have logged in.",
      });
      logins.add(terminal);
    },
    openPiTerminal: ({ cwd, session }: { cwd: string; session: string }) => {
      checkTrusted();
      return openPiTerminal(pi, { name: "pi", cwd, args: ["--session", session] }).then(() => undefined);
    },
    checkSetup: async () => {
      const progress = { location: vscode.ProgressLocation.Window, title: "Checking the setup" };
      report = await vscode.window.withProgress(progress, () => describeSetup(services, { pi, editor }));
      reportChanged.fire(REPORT);
      await vscode.window.showTextDocument(REPORT);
    },
    toggleProjectResources: async (folder: string) => {
      if (consent.grantsProjectResources(folder)) return choices.projectResources.set(folder, undefined);
      const detail = `${projectResources(folder).join(", ")}\n\nThese can run code with your permissions in every agent's process, and you are not asked again when they change.`;
      const granted = await vscode.window.showWarningMessage(
        "Let pi load this project's own resources?",
        { modal: true, detail },
        "Load Them",
      );
      if (granted) await choices.projectResources.set(folder, true);
    },
  });
}
