import { lstat, readlink, unlink } from "node:fs/promises";
import * as vscode from "vscode";
import type { Definition } from "../../agents/definition.ts";
import { obstacleOf } from "../../agents/lookup.ts";
import { named } from "../../agents/nearest.ts";
import { messageOf, SubagentError } from "../../protocol/errors.ts";
import { headline } from "../../run/format.ts";
import { type DefinitionItem, definitionItems } from "../commands/pickers.ts";
import { registerCommands } from "../commands/register.ts";
import { openAtLine } from "../documents.ts";
import { inert } from "../inert.ts";
import { saveAgentModels } from "../models/choices.ts";
import type { Services } from "../services.ts";

/** From the sidebar, from chat, or nothing from the palette. */
type Target = { definition?: Definition; name?: string } | undefined;

/** Each command resolves to the file that it made, opened or changed, or to undefined if the user backed out. */
type Outcome = Promise<string | undefined>;

const copies = (): Promise<typeof import("./copies.ts")> => import("./copies.ts");

export function registerAuthoringCommands(services: Services): void {
  const { approvals, models, settings } = services;

  async function choose(
    target: Target,
    title: string,
    fits: (definition: Definition) => boolean,
    none: string,
  ): Promise<Definition | undefined> {
    if (target?.definition) return target.definition;
    const kinds = await Promise.all([
      definitionItems<Definition>(services, ({ agents }) => agents),
      definitionItems<Definition>(services, ({ workflows }) => workflows),
    ]);
    const all = kinds.flat();
    const name = target?.name;
    const definitions = all.map(({ definition }) => definition);
    const meant = new Set(name ? named(definitions, name, "agent") : definitions);
    const items = all.filter(({ definition }) => meant.has(definition) && fits(definition));
    if (items.length === 0) throw new SubagentError("invalid", none);
    return (name && items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { title }))?.definition;
  }

  async function open(file: string | undefined, line?: number): Outcome {
    if (file !== undefined) await openAtLine(file, line);
    return file;
  }

  async function newAgent(target: Target): Outcome {
    const title = "New Agent";
    const blank = { label: "Blank", detail: "An agent that only reads, for you to fill in", definition: undefined };
    const existing: DefinitionItem<Definition>[] = await definitionItems(services, ({ agents }) => agents);
    const heading = { label: "Start from a copy of", kind: vscode.QuickPickItemKind.Separator, definition: undefined };
    const start = await vscode.window.showQuickPick([blank, heading, ...existing], {
      title,
      placeHolder: "Start from",
    });
    return (
      start && open(await (await copies()).createFrom(services, start.definition, title, target?.name || undefined))
    );
  }

  async function editAgent(target: Target): Outcome {
    const definition = await choose(target, "Edit Agent", () => true, "There is no agent.");
    if (!definition) return undefined;
    const { file, name, source } = definition;
    if (source === "builtin") return open(await (await copies()).userCopyOf(services, definition));
    if (await isLink(file)) {
      const copy = "Edit a Copy";
      const detail = `It leads to ${await readlink(file)}. A copy takes the link's place, and leaves that file as it is.`;
      const answer = await ask(`${headline(name)} is a link.`, detail, copy, "Edit the Original");
      if (!answer) return undefined;
      if (answer === copy) await (await copies()).replaceLinkWithCopy(file);
    }
    return open(file, obstacleOf(definition)?.line);
  }

  async function duplicateAgent(target: Target): Outcome {
    const title = "Duplicate Agent";
    const definition = await choose(target, title, () => true, "There is no agent.");
    return definition && open(await (await copies()).createFrom(services, definition, title));
  }

  async function deleteAgent(target: Target): Outcome {
    const builtin = "Only your own and the project's files can be deleted, not the built-in ones.";
    const definition = await choose(target, "Delete Agent", ({ source }) => source !== "builtin", builtin);
    if (!definition) return undefined;
    if (definition.source === "builtin") throw new SubagentError("refused", builtin);
    if (!(await confirmAndDelete(definition))) return undefined;
    await approvals.revoke(definition.file);
    return definition.file;
  }

  async function setModel(target: Target): Outcome {
    const definition = await choose(target, "Set Model", ({ kind }) => kind === "agent", "A workflow has no model.");
    if (!definition) return undefined;
    const { name, file } = definition;
    const title = `Model for ${headline(name)}`;
    const { agentModels } = settings();
    const choices = [
      { label: "Choose a Model…", model: undefined, pick: true },
      { label: "Use My Default Model", model: "inherit", pick: false },
      ...(Object.hasOwn(agentModels, name) ? [{ label: "Use What Its File Says", model: undefined, pick: false }] : []),
    ];
    const hasOwnModel = choices.length > 2 || (definition.kind === "agent" && definition.model !== undefined);
    const choice = hasOwnModel ? await vscode.window.showQuickPick(choices, { title: inert(title) }) : choices[0];
    const model = choice?.pick ? await models.pick(title) : choice?.model;
    if (!choice || (choice.pick && !model)) return undefined;
    await saveAgentModels([name], model);
    return file;
  }

  async function revokeApproval(target: Target): Outcome {
    const isApproved = (definition: Definition): boolean => approvals.isApproved(definition);
    const definition = await choose(target, "Revoke Approval", isApproved, "There is no approval to revoke.");
    if (definition) await approvals.revoke(definition.file);
    return definition?.file;
  }

  registerCommands(services, { newAgent, editAgent, duplicateAgent, deleteAgent, setModel, revokeApproval });
}

async function isLink(file: string): Promise<boolean> {
  return (await lstat(file)).isSymbolicLink();
}

function ask(message: string, detail: string, ...answers: string[]): Thenable<string | undefined> {
  return vscode.window.showWarningMessage(message, { modal: true, detail }, ...answers);
}

async function confirmAndDelete({ kind, name, file }: Definition): Promise<boolean> {
  const what = `the ${kind} "${headline(name)}"`;
  if (await isLink(file)) {
    const confirmed = await ask(
      `Remove the link to ${what}?`,
      `${await readlink(file)} stays as it is.`,
      "Remove Link",
    );
    if (confirmed) await unlink(file);
    return confirmed !== undefined;
  }
  if (!(await ask(`Delete ${what}?`, file, "Move to Trash"))) return false;
  try {
    await vscode.workspace.fs.delete(vscode.Uri.file(file), { useTrash: true });
  } catch (error) {
    // Remote machines have no trash.
    if (!(await ask(`The trash cannot take ${what}. Delete it for good?`, messageOf(error), "Delete Permanently")))
      return false;
    await vscode.workspace.fs.delete(vscode.Uri.file(file));
  }
  return true;
}
