import * as vscode from "vscode";
import type { Agent, Definition, Workflow } from "../../agents/definition.ts";
import { allOf } from "../../agents/lookup.ts";
import { resolveCwd } from "../../dispatch/folders.ts";
import { checkRunnable } from "../../dispatch/lookup.ts";
import type { DispatchResult, Task } from "../../protocol/api.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { describeSelection } from "../attachments.ts";
import type { Services } from "../services.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { workspaceFolders, workspaceListings } from "../workspace.ts";
import { runInPanel } from "./launch.ts";
import { askText, definitionItems, pickAgent } from "./pickers.ts";
import { registerCommands } from "./register.ts";

type Started = Promise<DispatchResult | undefined>;

const AD_HOC_TOOLS = [
  { label: "Reads only", tools: ["read", "grep", "find", "ls", "git"] },
  { label: "Edits and runs commands", description: "pi's default tools", tools: undefined },
  { label: "No tools", tools: [] },
];

/** The commands that gather a request from the user. The dispatcher does all the rest. */
export function registerStartCommands(services: Services): void {
  const { dispatcher, launch } = services;

  /** Refuses at once what would be refused anyway, before the user has typed a task. */
  function whenReady<A extends unknown[]>(command: (...args: A) => Started): (...args: A) => Started {
    return async (...args) => {
      checkTrusted();
      resolveCwd(undefined, workspaceFolders()[0]);
      return command(...args);
    };
  }

  async function runAgents(agents: readonly Agent[], attachment?: string): Started {
    const [first] = agents;
    if (!first) return undefined;
    agents.forEach(checkRunnable);
    dispatcher.warm({ agent: first.name, file: first.file });
    const typed = await askText(`Task for ${agents.map(({ name }) => name).join(", ")}`, "The task");
    if (typed === undefined) return undefined;
    const task = attachment ? `${typed}\n\n${attachment}` : typed;
    const request =
      agents.length === 1 ? { agent: first.name, task } : { tasks: agents.map(({ name }) => ({ agent: name, task })) };
    return launch(request, { files: agents.map(({ file }) => file), title: attachment && typed });
  }

  async function pickAndRun(attachment?: string): Started {
    const agent = await pickAgent(services, "Run Agent");
    return agent && runAgents([agent], attachment);
  }

  async function runWorkflow(workflow: Workflow): Started {
    checkRunnable(workflow);
    dispatcher.warm({ agent: workflow.steps[0]?.agent });
    const task = await askText(`Task for ${workflow.name}`, "The task");
    if (task === undefined) return undefined;
    const ways = [
      { label: "Straight through", stepByStep: false },
      { label: "Step by step", description: "read and edit each hand-over", stepByStep: true },
    ];
    const way =
      workflow.steps.length > 1
        ? await vscode.window.showQuickPick(ways, { title: "Run Workflow", ignoreFocusOut: true })
        : ways[0];
    return way && launch({ workflow: workflow.name, task }, { files: [workflow.file], stepByStep: way.stepByStep });
  }

  async function runChain(): Started {
    const chain: Task[] = [];
    const files: string[] = [];
    for (;;) {
      const title = `Step ${chain.length + 1}`;
      const agent = await pickAgent(services, title);
      // Refused at the end, it would take every step's task with it.
      try {
        if (agent) checkRunnable(agent);
      } catch (error) {
        void services.showError(error);
        continue;
      }
      const task =
        agent &&
        (await askText(`${title}: task for ${agent.name}`, "The task", chain.length > 0 ? " {previous}" : undefined));
      if (agent && task) {
        chain.push({ agent: agent.name, task });
        files.push(agent.file);
      }
      if (chain.length === 0) return undefined;
      const [run, add] = [
        { label: "Run", description: chain.map((step) => step.agent).join(" → ") },
        { label: "Add a Step" },
      ];
      const next = await vscode.window.showQuickPick(chain.length > 1 ? [run, add] : [add, run], {
        title: "Run Chain",
        ignoreFocusOut: true,
      });
      if (next !== add) return next && launch({ chain }, { files });
    }
  }

  async function runAdHoc(): Started {
    dispatcher.warm();
    const instructions = await askText("Run Ad-Hoc Task", "The agent's instructions");
    const kind =
      instructions &&
      (await vscode.window.showQuickPick(AD_HOC_TOOLS, { title: "What may it do?", ignoreFocusOut: true }));
    const task = kind && (await askText("Run Ad-Hoc Task", "The task"));
    return kind && task ? launch({ instructions, tools: kind.tools, task }) : undefined;
  }

  /** From a code lens, or from the sidebar with all that is selected there. */
  async function runDefinition(
    clicked: { file?: string; definition?: Definition },
    selection: { definition?: Definition }[] = [],
  ): Started {
    const definition = clicked.definition ?? (await definitionAt(services, clicked.file));
    if (definition.kind === "workflow") return runWorkflow(definition);
    const agents = selection.flatMap((item) => (item.definition?.kind === "agent" ? [item.definition] : []));
    return runAgents(agents.some(({ file }) => file === definition.file) ? agents : [definition]);
  }

  registerCommands(services, {
    // A view's title passes the focused row, which `subagent.run` would take for a dispatch.
    runFromView: whenReady(() => pickAndRun()),
    runOnSelection: whenReady(() => {
      const editor = vscode.window.activeTextEditor;
      return pickAndRun(editor?.selections.map((range) => describeSelection(editor.document, range)).join("\n\n"));
    }),
    runParallel: whenReady(async () => {
      dispatcher.warm();
      const items = definitionItems(services, ({ agents }) => agents);
      const picked = await vscode.window.showQuickPick(items, { title: "Run Agents in Parallel", canPickMany: true });
      return runAgents(picked?.map(({ definition }) => definition) ?? []);
    }),
    runWorkflow: whenReady(async () => {
      dispatcher.warm();
      const items = definitionItems(services, ({ workflows }) => workflows);
      const picked = await vscode.window.showQuickPick(items, { title: "Run Workflow", placeHolder: "Workflow" });
      return picked && runWorkflow(picked.definition);
    }),
    runChain: whenReady(runChain),
    runAdHoc: whenReady(runAdHoc),
    runDefinition: whenReady(runDefinition),
  });

  // With a dispatch, the command rejects as the API does. The user still sees the error, and its cure runs it again.
  const run = async (request?: unknown): Started => {
    if (request === undefined) return whenReady(pickAndRun)().catch((error: unknown) => void services.showError(error));
    return runInPanel(services, request).catch((error: unknown) => {
      void services.showError(error).then((cured) => (cured ? launch(request) : undefined));
      throw error;
    });
  };
  services.context.subscriptions.push(vscode.commands.registerCommand("subagent.run", run));
}

async function definitionAt({ catalog }: Pick<Services, "catalog">, file: string | undefined): Promise<Definition> {
  const found = (await workspaceListings(catalog)).flatMap(allOf).find((definition) => definition.file === file);
  if (found) return found;
  throw new SubagentError("invalid", "This file is not an agent or workflow of this workspace. Is it saved?");
}
