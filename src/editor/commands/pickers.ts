import * as vscode from "vscode";
import type { Agent, Definition, Listing } from "../../agents/definition.ts";
import { winners } from "../../agents/lookup.ts";
import { describeAbilities } from "../../policy/abilities.ts";
import { headline } from "../../run/format.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import { workspaceFolders, workspaceListings } from "../workspace.ts";

export const SOURCE_LABELS = { project: "Project", user: "User", builtin: "Built-in" } as const;

export type DefinitionItem<D extends Definition> = vscode.QuickPickItem & { definition: D };

/** The definitions that their names lead to, from every folder of the workspace, nearest source first. */
export async function definitionItems<D extends Definition>(
  { catalog }: Pick<Services, "catalog">,
  of: (listing: Listing) => D[],
): Promise<DefinitionItem<D>[]> {
  const named = (await workspaceListings(catalog)).flatMap((listing) => winners(of(listing)));
  const order = Object.keys(SOURCE_LABELS);
  const distinct = [...new Map(named.map((definition) => [definition.file, definition])).values()];
  return distinct
    .toSorted((a, b) => order.indexOf(a.source) - order.indexOf(b.source))
    .map((each) => toItem(each, workspaceFolders().length > 1));
}

function toItem<D extends Definition>(definition: D, multiRoot: boolean): DefinitionItem<D> {
  const { name, description, source, file, runnable } = definition;
  const folder = multiRoot && source === "project" && vscode.workspace.getWorkspaceFolder(vscode.Uri.file(file))?.name;
  const facts = [folder || SOURCE_LABELS[source], runnable ? summarise(definition) : "cannot run"];
  return {
    label: inert(name),
    description: inert(facts.join(" · ")),
    detail: inert(headline(description, 200)),
    definition,
  };
}

export function summarise(definition: Definition): string {
  if (definition.kind === "agent") return describeAbilities(definition);
  return definition.steps
    .map(({ agent, parallel }, index) => (index === 0 ? agent : `${parallel ? "+" : "→"} ${agent}`))
    .join(" ");
}

export async function pickAgent(
  services: Pick<Services, "catalog" | "dispatcher">,
  title: string,
): Promise<Agent | undefined> {
  services.dispatcher.warm();
  const items = definitionItems(services, ({ agents }) => agents);
  return (await vscode.window.showQuickPick(items, { title, placeHolder: "Agent" }))?.definition;
}

export async function askText(title: string, placeHolder: string, value?: string): Promise<string | undefined> {
  const validateInput = (text: string): string | undefined =>
    text.trim() === "" ? `Type ${placeHolder.toLowerCase()}.` : undefined;
  const valueSelection: [number, number] | undefined = value === undefined ? undefined : [0, 0];
  return vscode.window.showInputBox({
    title: inert(title),
    placeHolder,
    value,
    valueSelection,
    validateInput,
    ignoreFocusOut: true,
  });
}
