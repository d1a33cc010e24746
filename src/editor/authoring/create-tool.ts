import * as vscode from "vscode";
import * as z from "zod";
import { CREATE_TOOL_DESCRIPTION, creationSchema } from "../../agents/creation.ts";
import type { Agent } from "../../agents/definition.ts";
import { OWN_TOOLS } from "../../agents/tool-names.ts";
import type { EditorPort, HostTool } from "../../dispatch/ports.ts";
import { chooseModel } from "../../policy/model.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { EDITOR_PROVIDER } from "../../protocol/models.ts";
import { CREATE_TOOL, matchesTool } from "../../protocol/tools.ts";
import { headline } from "../../run/format.ts";
import { withSignal } from "../lm/cancellation.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";

type Parts = Pick<Services, "context" | "catalog" | "settings" | "models">;

/** One operation, for the editor's models and for the coordinator. */
export function registerCreateTool({ context, catalog, settings, models }: Parts, editor: EditorPort): HostTool {
  async function check({ name, tools = [], model }: Agent): Promise<void> {
    const foreign = tools.filter((tool) => !OWN_TOOLS.includes(tool) && !editor.tool(tool));
    if (foreign.length === 0 && model === undefined) return;
    const inventory = await models.refresh();
    const missing = foreign.filter((tool) => !inventory.tools.some((each) => matchesTool(tool, each)));
    if (missing.length > 0) {
      const available = [...new Set([...OWN_TOOLS, ...inventory.tools])].join(", ");
      throw new SubagentError("invalid", `There is no tool ${missing.join(", ")}. Choose from: ${available}.`);
    }
    if (model === undefined) return;
    const fromEditor = model.startsWith(`${EDITOR_PROVIDER}/`) ? await editor.models() : [];
    chooseModel(
      name,
      { origin: "call", pattern: model },
      { ...inventory, models: [...inventory.models, ...fromEditor] },
    );
  }

  async function create(input: unknown, folder: string | undefined, signal: AbortSignal): Promise<string> {
    if (!vscode.workspace.isTrusted)
      throw new SubagentError("refused", "A model cannot create agents in Restricted Mode.");
    const { createAgent } = await import("../../agents/create.ts");
    return createAgent(input, { catalog, folder, settings: settings(folder), check, signal });
  }

  context.subscriptions.push(
    vscode.lm.registerTool<Record<string, unknown>>(CREATE_TOOL, {
      prepareInvocation({ input: { name, scope, overwrite } }) {
        const what = `the ${scope === "user" ? "user" : "project"} agent ${headline(String(name))}`;
        const text = (words: string): vscode.MarkdownString => new vscode.MarkdownString().appendText(words);
        const message = text(overwrite === true ? `Write ${what}, replacing any of that name?` : `Write ${what}?`);
        return {
          invocationMessage: text(`Creating ${what}`),
          confirmationMessages: { title: "Create an agent", message },
        };
      },
      async invoke({ input }, token) {
        const reply = await withSignal(token, (signal) => create(input, workspaceFolders()[0], signal));
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(reply)]);
      },
    }),
  );
  return {
    name: CREATE_TOOL,
    description: CREATE_TOOL_DESCRIPTION,
    get parameters() {
      const { $schema: _draft, ...schema } = z.toJSONSchema(creationSchema);
      return schema;
    },
    execute: (input, { run, signal }) => create(input, workspaceFolders().length > 0 ? run.cwd : undefined, signal),
  };
}
