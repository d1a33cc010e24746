import * as vscode from "vscode";
import type { Listing } from "../../agents/definition.ts";
import { winner } from "../../agents/lookup.ts";
import { describeResults } from "../../dispatch/results.ts";
import { describeCallable } from "../../dispatch/task-tool.ts";
import { canDelegate } from "../../policy/abilities.ts";
import { type Dispatch, dispatchSchema } from "../../protocol/api.ts";
import { messageOf, SubagentError } from "../../protocol/errors.ts";
import { toolCanWrite } from "../../protocol/tools.ts";
import { headline } from "../../run/format.ts";
import { literal } from "../chat/markdown.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";
import { withSignal } from "./cancellation.ts";
import { RUN_TOOL } from "./names.ts";

type Parts = Pick<Services, "context" | "dispatcher" | "catalog" | "settings" | "storage" | "showError">;

/** Lets the editor's own agent delegate. A manifest's description is fixed, so a call without arguments lists the agents. */
export function registerRunTool(parts: Parts, onStart: (dispatchId: string) => void): void {
  const { context, dispatcher, catalog, settings, storage, showError } = parts;

  async function callable(): Promise<string> {
    const [folder] = workspaceFolders();
    return describeCallable(await catalog.list(folder), settings(folder));
  }

  async function run(input: object, signal: AbortSignal): Promise<string> {
    if (isEmpty(input)) return callable();
    try {
      return await describeResults(await dispatcher.run(input, { signal, author: "model", onStart }), storage);
    } catch (error) {
      if (signal.aborted) throw new vscode.CancellationError();
      if (!(error instanceof SubagentError)) throw error;
      if (error.cure) void showError(error);
      const help = error.cure
        ? "The user has been shown how to put this right."
        : error.code === "invalid" && (await callable());
      throw new Error([`Nothing was run. ${messageOf(error)}`, help].filter(Boolean).join("\n\n"), { cause: error });
    }
  }

  const tool: vscode.LanguageModelTool<object> = {
    async prepareInvocation({ input }) {
      const { data: request } = dispatchSchema.safeParse(input);
      if (!request || isEmpty(input)) return { invocationMessage: "Looking up subagents" };
      const tasks = request.tasks ?? request.chain ?? [request];
      const names = tasks.map(({ agent }) => agent ?? request.workflow ?? "ad-hoc");
      const invocationMessage = new vscode.MarkdownString(`Running ${literal(headline(names.join(", ")))}`);
      if (onlyReads(request, await catalog.list(workspaceFolders()[0]))) return { invocationMessage };

      dispatcher.warm({ agent: tasks[0]?.agent });
      const lines = tasks.map(
        ({ task = "" }, index) => `- **${literal(names[index] ?? "")}**: ${literal(headline(task, 300))}`,
      );
      const warning = "These agents may edit files and run commands without asking again.";
      const message = new vscode.MarkdownString([warning, ...lines].join("\n"));
      return { invocationMessage, confirmationMessages: { title: "Run subagents?", message } };
    },
    async invoke({ input }, token) {
      const text = await withSignal(token, (signal) => run(input, signal));
      return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
    },
  };
  context.subscriptions.push(vscode.lm.registerTool(RUN_TOOL, tool));
}

function isEmpty(input: object | undefined): boolean {
  return Object.keys(input ?? {}).length === 0;
}

/**
 * The editor asks before its agent runs a command, and delegating must be no way round that. With a folder or scope of
 * its own, a name may stand for another file than the one seen here.
 */
function onlyReads(request: Dispatch, { agents, workflows }: Listing): boolean {
  if (request.cwd !== undefined || (request.agentScope ?? "both") !== "both") return false;
  const steps: Dispatch[] | undefined =
    request.workflow === undefined
      ? (request.tasks ?? request.chain ?? [request])
      : winner(workflows, request.workflow)?.steps;
  const reads = ({ agent: name, tools, cwd }: Dispatch): boolean => {
    if (name === undefined) return tools?.some(toolCanWrite) === false;
    const agent = cwd === undefined ? winner(agents, name) : undefined;
    // No agent anywhere has this name, and the call is about to fail.
    if (!agent) return cwd === undefined && workspaceFolders().length <= 1;
    return !canDelegate(agent) && (agent.readOnly || agent.tools?.some(toolCanWrite) === false);
  };
  return steps?.every(reads) ?? workspaceFolders().length <= 1;
}
