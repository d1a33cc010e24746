import * as vscode from "vscode";
import type { EditorPort } from "../dispatch/ports.ts";
import type { Cure } from "../protocol/cure.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { cureLabel } from "../run/format.ts";
import { openAtLine } from "./documents.ts";
import { inert } from "./inert.ts";
import { saveAgentModels, selectDefaultModel, strandedAgents } from "./models/choices.ts";
import type { Remedy, Services } from "./services.ts";
import type { Choices } from "./trust/decisions.ts";

type CureParts = Pick<Services, "log" | "catalog" | "settings" | "models"> & { choices: Choices; editor: EditorPort };

/** The one place where an error is shown, and where its next step is carried out. */
export function createCures(parts: CureParts): Pick<Services, "showError" | "applyCure" | "remedies"> {
  const { log, models, choices, editor } = parts;

  async function applyCure(cure: Cure): Promise<boolean> {
    switch (cure.kind) {
      case "login":
        return run("subagent.login");
      case "trust-workspace":
        return run("workbench.trust.manage");
      case "open-folder":
        return run("vscode.openFolder");
      case "run-agent":
        return run("subagent.run");
      case "show-runs":
        return run("subagent.runs.focus");
      case "open-setting":
        return run("workbench.action.openSettings", cure.setting);
      case "show-log":
        log.show();
        return false;
      case "open-file":
        await openAtLine(cure.file, cure.line);
        return false;
      case "choose-model":
        return cure.agent === undefined ? selectDefaultModel(parts) : chooseFor(cure.agent);
      case "drop-tools":
        await choices.droppedTools.set(cure.file, [...(choices.droppedTools.get(cure.file) ?? []), ...cure.tools]);
        return true;
    }
  }

  async function chooseFor(agent: string): Promise<boolean> {
    const model = await models.pick(`Model for ${agent}`);
    if (!model) return false;
    const all = [...new Set([agent, ...(await strandedAgents(parts))])];
    const scopes = [
      { label: `All ${all.length} agents whose model is out of reach`, detail: inert(all.join(", ")), agents: all },
      { label: inert(`Only ${agent}`), agents: [agent] },
    ];
    const scope =
      all.length > 1 ? await vscode.window.showQuickPick(scopes, { title: inert(`Use ${model} for`) }) : scopes[1];
    if (scope) await saveAgentModels(scope.agents, model);
    return scope !== undefined;
  }

  /** What may be quicker than the cure itself. */
  async function shortcuts(cure: Cure): Promise<Remedy[]> {
    if (cure.kind === "login" && (await editor.models()).length > 0)
      return [["Use an Editor Model", () => selectDefaultModel(parts)]];
    if (cure.kind !== "choose-model" || cure.agent === undefined) return [];
    const stranded = await strandedAgents(parts);
    if (!stranded.includes(cure.agent)) return [];
    const label = stranded.length > 1 ? `Use My Default Model for All ${stranded.length}` : "Use My Default Model";
    return [[label, () => saveAgentModels(stranded, "inherit").then(() => true)]];
  }

  async function remedies(cure: Cure): Promise<Remedy[]> {
    const all: Remedy[] = [...(await shortcuts(cure)), [cureLabel(cure), () => applyCure(cure)]];
    return all.map(([label, apply]) => [label, () => apply().catch(showError)]);
  }

  async function showError(error: unknown): Promise<boolean> {
    const known = error instanceof SubagentError;
    // The user did that themselves.
    if (known && error.code === "cancelled") return false;
    log.error(error instanceof Error && !known ? error : messageOf(error));
    const cure: Cure | undefined = known ? error.cure : { kind: "show-log" };
    const buttons = new Map(cure && (await remedies(cure)));
    const chosen = await vscode.window.showErrorMessage(inert(messageOf(error)), ...buttons.keys());
    return buttons.get(chosen ?? "")?.() ?? false;
  }

  return { showError, remedies, applyCure: (cure) => applyCure(cure).catch(showError) };
}

async function run(command: string, ...args: unknown[]): Promise<boolean> {
  await vscode.commands.executeCommand(command, ...args);
  return false;
}
