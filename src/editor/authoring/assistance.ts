import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { Origin } from "../../agents/definition.ts";
import { isWorkflowFile } from "../../agents/file-names.ts";
import { winners } from "../../agents/lookup.ts";
import { linesOf } from "../../agents/text.ts";
import { toPiToolName } from "../../agents/tool-names.ts";
import { matchModels } from "../../policy/model.ts";
import type { Inventory } from "../../protocol/bridge.ts";
import { type ModelInfo, modelName } from "../../protocol/models.ts";
import { formatTokens, headline } from "../../run/format.ts";
import { registerCommands } from "../commands/register.ts";
import { OUR_LM_TOOLS } from "../lm/names.ts";
import type { Services } from "../services.ts";
import { ownSpelling, type Slot, slotAt } from "./cursor.ts";
import { DEFINITION_FILES, definitionIn, folderOf, originOf } from "./documents.ts";
import { PLACEHOLDERS, TOOLS } from "./vocabulary.ts";

type Parts = Pick<Services, "context" | "catalog" | "models" | "showError">;

/** A value, and plain text about it. */
type Option = [value: string, about?: string];

/** The usual tools are offered without waiting for pi to start. */
const PATIENCE_MS = 100;
const KEY_WORD = /[\w-]+/;
const VALUE_WORD = /[^\s,[\]{}"']+/;

/** Completion, hover and the Run lens. */
export function registerAssistance(parts: Parts): void {
  const { catalog, models } = parts;

  function locate(document: vscode.TextDocument, position: vscode.Position): { slot?: Slot; origin?: Origin } {
    const origin = originOf(catalog, document);
    if (!origin) return {};
    const lines = linesOf(document.getText());
    return { origin, slot: slotAt(lines, position.line, position.character, isWorkflowFile(origin.file)) };
  }

  async function agentOptions(origin: Origin): Promise<Option[]> {
    const { agents } = await catalog.list(folderOf(origin));
    return winners(agents).map(({ name, description }) => [name, headline(description, 200)]);
  }

  async function valueOptions(slot: Slot & { kind: "value" }, origin: Origin): Promise<Option[]> {
    // In Restricted Mode, or without a working pi, the rest of the list is still of use.
    const inventory = (): Promise<Inventory | undefined> => models.refresh().catch(() => undefined);
    if (!slot.help) return [];
    switch (slot.key) {
      case "tools":
      case "excludeTools": {
        const soon = await Promise.race([inventory(), delay(PATIENCE_MS, undefined)]);
        const fromPi = soon?.tools.filter((name) => !Object.hasOwn(TOOLS, name)) ?? [];
        const fromEditor = vscode.lm.tools.filter(({ name }) => !OUR_LM_TOOLS.includes(name));
        return [
          ...Object.entries(TOOLS),
          ...(slot.key === "tools" ? [["none", "No tools at all."] satisfies Option] : []),
          ...fromPi.map((name): Option => [name, "From pi, a pi extension or an MCP server."]),
          ...fromEditor.map(({ name, description }): Option => [name, headline(description, 200)]),
        ];
      }
      case "model": {
        const reachable = (models.remembered() ?? (await inventory()))?.models ?? [];
        return [["inherit", "The default model."], ...reachable.map((each): Option => [modelName(each), about(each)])];
      }
      case "skills":
        return (await inventory())?.skills.map((name) => [name]) ?? [];
      case "allowedAgents":
        return agentOptions(origin);
      default:
        return slot.help.values?.map((value) => [value]) ?? [];
    }
  }

  async function provideCompletionItems(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.CompletionItem[]> {
    const { slot, origin } = locate(document, position);
    if (!slot || !origin) return [];
    const { text } = document.lineAt(position);
    if (slot.kind === "key")
      return keyItems(slot, text.includes(":"), document.getWordRangeAtPosition(position, KEY_WORD));
    const typed = { agent: /(?<=^## ).*$/, placeholder: /\w*$/, value: /(?<=^[\w-]+\s*:|[\s,["'])[^\s,["']*$/ }[
      slot.kind
    ];
    const start = typed.exec(text.slice(0, position.character))?.index ?? position.character;
    const options =
      slot.kind === "value"
        ? await valueOptions(slot, origin)
        : slot.kind === "agent"
          ? await agentOptions(origin)
          : Object.entries(PLACEHOLDERS);
    return options.map(([value, detail], index) => {
      const item = new vscode.CompletionItem(value, vscode.CompletionItemKind.Value);
      const closing = slot.kind === "placeholder" && text[position.character] !== "}" ? "}" : "";
      item.insertText = (text[start - 1] === ":" ? " " : "") + value + closing;
      item.range = new vscode.Range(position.with({ character: start }), position);
      item.sortText = String(index).padStart(5, "0");
      item.documentation = detail;
      return item;
    });
  }

  async function explain(
    document: vscode.TextDocument,
    position: vscode.Position,
  ): Promise<vscode.MarkdownString | undefined> {
    const { slot, origin } = locate(document, position);
    if (!slot || !origin) return undefined;
    const range = document.getWordRangeAtPosition(position, slot.kind === "key" ? KEY_WORD : VALUE_WORD);
    const word = range ? document.getText(range) : "";
    const ours = (text: string | undefined): vscode.MarkdownString | undefined =>
      text ? new vscode.MarkdownString(text) : undefined;
    const foreign = (text: string | undefined): vscode.MarkdownString | undefined =>
      text ? ours(" ")?.appendText(text) : undefined;
    const entry = <T>(table: Record<string, T>, name: string): T | undefined =>
      Object.hasOwn(table, name) ? table[name] : undefined;
    if (slot.kind === "key") return ours(entry(slot.keys, ownSpelling(word))?.doc);
    if (slot.kind === "placeholder") return ours(entry(PLACEHOLDERS, word));
    if (slot.kind !== "value") {
      const name = document.lineAt(position).text.slice(3).trim();
      return foreign((await agentOptions(origin)).find(([each]) => each === name)?.[1]);
    }
    if (slot.key === "tools" || slot.key === "excludeTools") {
      const tool = toPiToolName(word);
      return ours(entry(TOOLS, tool) && `\`${tool}\`: ${TOOLS[tool]}`);
    }
    if (slot.key !== "model") return undefined;
    const { matches } = matchModels(word, models.remembered()?.models ?? []);
    return foreign(matches.map((each) => `${modelName(each)}: ${about(each)}`).join("\n"));
  }

  async function provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const origin = originOf(catalog, document);
    const definition = origin && (await definitionIn(document, origin));
    if (!definition?.runnable) return [];
    const title = `$(play)\u00a0Run ${definition.kind === "agent" ? "Agent" : "Workflow"}`;
    const command = { title, command: "subagent.saveAndRun", arguments: [{ file: definition.file }] };
    return [new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command)];
  }

  registerCommands(parts, {
    /** A run reads the file, so what is on screen has to be in it. */
    async saveAndRun({ file }: { file: string }) {
      const document = await vscode.workspace.openTextDocument(file);
      if (document.isDirty && !(await document.save())) return undefined;
      return vscode.commands.executeCommand("subagent.runDefinition", { file });
    },
  });
  parts.context.subscriptions.push(
    vscode.languages.registerCompletionItemProvider(DEFINITION_FILES, { provideCompletionItems }, " ", ",", "{"),
    vscode.languages.registerCodeLensProvider(DEFINITION_FILES, { provideCodeLenses }),
    vscode.languages.registerHoverProvider(DEFINITION_FILES, {
      async provideHover(document, position) {
        const text = await explain(document, position);
        return text && new vscode.Hover(text);
      },
    }),
  );
}

function about({ name, contextWindow, pricing }: ModelInfo): string {
  return `${name}, ${formatTokens(contextWindow)} context${pricing === "unpriced" ? ", cost unknown" : ""}`;
}

function keyItems(
  { keys, present }: Slot & { kind: "key" },
  hasColon: boolean,
  range: vscode.Range | undefined,
): vscode.CompletionItem[] {
  return Object.entries(keys)
    .filter(([key]) => !present.includes(key))
    .map(([key, { doc }], index) => {
      const item = new vscode.CompletionItem(key, vscode.CompletionItemKind.Property);
      item.documentation = new vscode.MarkdownString(doc);
      item.sortText = String(index).padStart(2, "0");
      item.range = range;
      item.insertText = hasColon ? key : `${key}: `;
      if (!hasColon) item.command = { title: "Suggest values", command: "editor.action.triggerSuggest" };
      return item;
    });
}
