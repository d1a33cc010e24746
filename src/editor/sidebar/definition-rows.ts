import { lstatSync } from "node:fs";
import * as vscode from "vscode";
import type { Agent, Definition, Workflow } from "../../agents/definition.ts";
import { obstacleOf, shadowedBy, winner } from "../../agents/lookup.ts";
import type { Consent } from "../../dispatch/ports.ts";
import { describeTools } from "../../policy/abilities.ts";
import { describeBudgets, resolveBudgets } from "../../policy/budgets.ts";
import { chooseModel, MODEL_ORIGINS, modelWish } from "../../policy/model.ts";
import type { Settings } from "../../policy/settings.ts";
import { EDITOR_PROVIDER, modelName } from "../../protocol/models.ts";
import { headline } from "../../run/format.ts";
import { SOURCE_LABELS, summarise } from "../commands/pickers.ts";
import type { KnownModels } from "../services.ts";
import { coloured, opens, row, type Row } from "./rows.ts";

const SEVERITY_ICONS = { error: "error", warning: "warning", hint: "lightbulb" };

/** What decides how a definition will really run. */
export interface Circumstances {
  settings: Settings;
  known: KnownModels | undefined;
  consent: Pick<Consent, "isApproved" | "droppedTools">;
}

/** The model that would be bound now, as far as is known without starting pi. */
export function effectiveModel(
  agent: Pick<Agent, "name" | "model">,
  { settings, known }: Omit<Circumstances, "consent">,
): { name: string; origin: string; reachable: boolean } {
  const wish = modelWish({ agent, settings, savedDefault: settings.piDefault });
  const origin = MODEL_ORIGINS[wish.origin];
  const name = wish.pattern ?? "default model";
  if (!known || name.startsWith(`${EDITOR_PROVIDER}/`)) return { name, origin, reachable: true };
  try {
    return { name: modelName(chooseModel(agent.name, wish, known).model), origin, reachable: true };
  } catch {
    return { name, origin, reachable: false };
  }
}

/** `namesakes` are all the definitions of its kind and name, itself included. */
export function definitionRow(definition: Definition, namesakes: Definition[], circumstances: Circumstances): Row {
  const { kind, name, source, file, runnable, problems } = definition;
  const over = winner(namesakes, name);
  const shadowed = over !== definition && over?.source !== source;
  const approval = approvalOf(definition, circumstances);
  const model = kind === "agent" ? effectiveModel(definition, circumstances) : undefined;
  const fault = obstacleOf(definition)?.message;
  const facts = [shadowed && "shadowed", approval, summarise(definition), model?.name.replace(/^[^/]*\//, "")];
  const description = fault ?? [...facts, headline(definition.description, 120)].filter(Boolean).join(" · ");

  let iconPath = new vscode.ThemeIcon(kind === "agent" ? "hubot" : "list-ordered");
  if (!runnable) iconPath = coloured("error", "error");
  else if (approval === "needs approval" || approval === "denied") iconPath = coloured("shield", "warning");

  const flags = [kind, source, runnable && "runnable", approval === "approved" && "approved", isLink(file) && "link"];
  const hidden = shadowedBy(namesakes, definition);
  return row(name, description, "", {
    definition,
    iconPath,
    tooltip: [name, fault, definition.description, facts.filter(Boolean).join(" · "), file].filter(Boolean).join("\n"),
    contextValue: flags.filter(Boolean).join(" "),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    children: () => [
      ...problems.map(({ severity, message, line }) =>
        row(message, `line ${line}`, SEVERITY_ICONS[severity], opens(file, line)),
      ),
      ...(runnable
        ? [row(headline(definition.description, 200), "", "info", { tooltip: definition.description })]
        : []),
      ...(runnable ? (kind === "agent" ? agentDetails(definition, circumstances) : stepRows(definition)) : []),
      ...(hidden ? [namesakeRow("Shadows", hidden)] : []),
      ...(shadowed && over ? [namesakeRow("Shadowed by", over)] : []),
    ],
  });
}

function approvalOf(definition: Definition, { settings, consent }: Circumstances): string | undefined {
  if (definition.source !== "project") return undefined;
  if (settings.confirmProjectAgents === "deny") return "denied";
  if (consent.isApproved(definition)) return "approved";
  return settings.confirmProjectAgents === "allow" ? "allowed" : "needs approval";
}

function agentDetails(agent: Agent, circumstances: Circumstances): Row[] {
  const { name, origin, reachable } = effectiveModel(agent, circumstances);
  const dropped = circumstances.consent.droppedTools(agent).filter((tool) => agent.tools?.includes(tool));
  const without = dropped.length > 0 ? `; runs without ${dropped.join(", ")} if missing` : "";
  const thinking = agent.thinking ? `, thinking ${agent.thinking}` : "";
  return [
    row("Tools", describeTools(agent) + without, "tools"),
    row(
      "Model",
      `${name}${reachable ? "" : " (out of reach)"}, from ${origin}${thinking}`,
      reachable ? "sparkle" : "warning",
    ),
    row("Budgets", describeBudgets(resolveBudgets({}, agent.budgets, circumstances.settings)), "dashboard"),
    ...(agent.isolation ? [row("Isolation", "works in a worktree of its own", "git-branch")] : []),
  ];
}

function stepRows({ steps }: Workflow): Row[] {
  return steps.map((step) => {
    const options = [
      step.parallel && "beside the step before",
      step.pause && "pauses",
      step.model,
      describeBudgets(step),
    ];
    return row(step.agent, [...options, headline(step.task)].filter(Boolean).join(" · "), "arrow-small-right");
  });
}

function namesakeRow(relation: string, { source, name, file }: Definition): Row {
  return row(relation, `the ${SOURCE_LABELS[source].toLowerCase()} ${name}`, "layers", {
    ...opens(file),
    tooltip: file,
  });
}

function isLink(file: string): boolean {
  return lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}
