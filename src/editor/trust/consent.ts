import * as vscode from "vscode";
import type { Agent, Definition, Workflow } from "../../agents/definition.ts";
import type { ApprovalRequest, Consent } from "../../dispatch/ports.ts";
import { canDelegate, describeAbilities, describeTools } from "../../policy/abilities.ts";
import { describeBudgets, resolveBudgets } from "../../policy/budgets.ts";
import { modelWish } from "../../policy/model.ts";
import type { Settings } from "../../policy/settings.ts";
import { headline } from "../../run/format.ts";
import { openAtLine } from "../documents.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import type { Choices } from "./decisions.ts";

type Decision = Awaited<ReturnType<Consent["askApproval"]>>;

export function createConsent(choices: Choices, settings: Services["settings"]): Consent {
  const { approvals } = choices;
  /** Runs that want the same file at the same time share one modal. */
  const asking = new Map<string, Promise<string | undefined>>();

  async function ask({ definition, shadowed }: ApprovalRequest): Promise<Decision> {
    const { kind, name, file, hash } = definition;
    const [trust, view] = ["Trust and Run", "View File"];
    const mine = kind === "agent" ? "Use My Agent" : "Use My Workflow";
    const detail = describe(definition, shadowed, settings());
    const message = `Run the project ${kind} "${headline(name)}"?`;
    const buttons = [trust, view, ...(shadowed ? [mine] : [])];
    // Not the wait after View File: its notification hides itself unanswered, and a later run would wait unseen.
    const key = `${hash}:${file}`;
    const modal =
      asking.get(key) ??
      Promise.resolve(vscode.window.showWarningMessage(message, { modal: true, detail }, ...buttons)).finally(() =>
        asking.delete(key),
      );
    asking.set(key, modal);
    const answer = await modal;
    if (answer === mine) return "use-shadowed";
    if (answer === view) {
      await openAtLine(file);
      // A modal would hide the file. This keeps the task waiting while the user reads.
      const again = await vscode.window.showInformationMessage(
        inert(`${headline(name)} waits while you read its file.`),
        "Decide",
      );
      if (again) return ask({ definition, shadowed });
    }
    if (answer !== trust) return "refuse";
    await approvals.approve(definition);
    return "run";
  }

  return {
    isWorkspaceTrusted: () => vscode.workspace.isTrusted,
    isApproved: (definition) => approvals.isApproved(definition),
    askApproval: ask,
    async acceptsUncapped(model) {
      if (choices.uncappedModels.get(model)) return true;
      const detail =
        "pi knows no prices for it, so subagent.defaultMaxCost cannot stop it. Turn, time and token limits still hold.";
      const accepted = await vscode.window.showWarningMessage(
        `Run ${model} without a cost cap?`,
        { modal: true, detail },
        "Run Without Cap",
      );
      if (accepted) await choices.uncappedModels.set(model, true);
      return accepted !== undefined;
    },
    droppedTools: ({ file }) => choices.droppedTools.get(file) ?? [],
    grantsProjectResources: (cwd) => choices.projectResources.get(cwd) ?? false,
  };
}

function describe(definition: Definition, shadowed: Definition | undefined, settings: Settings): string {
  const owner = shadowed?.source === "user" ? "your own" : "the built-in";
  const facts = [
    `File: ${vscode.workspace.asRelativePath(definition.file)}`,
    ...(definition.kind === "agent" ? agentFacts(definition, settings) : workflowFacts(definition)),
    ...(shadowed ? [`It takes the place of ${owner} ${shadowed.name}.`] : []),
  ];
  // One line each, so that the repository's text cannot pose as a fact of ours.
  const lines = facts.map((fact) => fact.replace(/[\s\p{C}]+/gu, " "));
  return [
    ...lines,
    "",
    "It comes from this repository, and runs with your permissions. You are asked again if the file changes.",
  ].join("\n");
}

function agentFacts(agent: Agent, settings: Settings): string[] {
  return [
    `Tools: ${describeTools(agent)} (${describeAbilities(agent)})`,
    `Model: ${modelWish({ agent, settings, savedDefault: settings.piDefault }).pattern ?? "pi's default"}`,
    `Budgets: ${describeBudgets(resolveBudgets({}, agent.budgets, settings))}`,
    `Can delegate: ${canDelegate(agent) ? "yes" : "no"}`,
  ];
}

function workflowFacts({ steps }: Workflow): string[] {
  return steps.map((step, index) => {
    const own = [step.model && `model ${step.model}`, describeBudgets(step), step.cwd && `in ${step.cwd}`].filter(
      Boolean,
    );
    return `Step ${index + 1}: ${step.agent}, with its own tools${own.length > 0 ? `; ${own.join("; ")}` : ", model and budgets"}`;
  });
}
