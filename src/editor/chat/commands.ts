import { join } from "node:path";
import * as vscode from "vscode";
import { named } from "../../agents/nearest.ts";
import type { DispatchOptions } from "../../dispatch/contract.ts";
import { piAgentDir } from "../../pi/paths.ts";
import type { Dispatch } from "../../protocol/api.ts";
import { headline } from "../../run/format.ts";
import type { DispatchState } from "../../run/state.ts";
import type { Records } from "../ledger/index.ts";
import type { Review } from "../review/index.ts";
import type { ReviewScope } from "../review/review-changes.ts";
import type { Services } from "../services.ts";
import { coordinatorInstructions } from "./coordinator.ts";
import { definitions, describeStats, listDefinitions, showDefinition } from "./overview.ts";
import { attachedPlaces, describeAttachments, turnsOf } from "./references.ts";
import type { Reply } from "./reply.ts";
import { mistake, parseChain, parseNamedTask, parseParallel, parseReview, splitName, wholeName } from "./steps.ts";
import { fillTemplate, readTemplate, templatesIn } from "./templates.ts";
import { type CommandName, describeCommands } from "./usage.ts";

export type CommandParts = Pick<Services, "dispatcher" | "catalog" | "models" | "store"> & {
  review: Review;
  history: Records;
};

/** One chat request. */
export interface Exchange {
  prompt: string;
  references: readonly vscode.ChatPromptReference[];
  context: vscode.ChatContext;
  reply: Reply;
  /** Whatever is dispatched with these is told in the reply, and ends with Stop. */
  options: DispatchOptions;
  /** Tells a dispatch that began elsewhere. */
  show: (dispatch: DispatchState) => void;
}

type Command = (exchange: Exchange) => Promise<unknown>;

export function createCommands(parts: CommandParts): Record<CommandName, Command> & { plainWords: Command } {
  const { dispatcher, models, store, review, history } = parts;

  async function coordinate(exchange: Exchange, text: string, template = false): Promise<unknown> {
    const task = (await attacher(exchange))(text);
    const instructions = coordinatorInstructions(turnsOf(exchange.context));
    const title = headline(exchange.prompt) || undefined;
    return dispatcher.coordinate({ instructions, task, template }, { ...exchange.options, title });
  }

  function dispatch({ options }: Exchange, request: Dispatch, title = ""): Promise<unknown> {
    return dispatcher.run(request, { ...options, title: headline(title) });
  }

  async function runWorkflow(exchange: Exchange, workflow: string, task: string): Promise<unknown> {
    if (!task) throw mistake("Say what is to be done.");
    return dispatch(exchange, { workflow, task: (await attacher(exchange))(task) }, `${workflow}: ${task}`);
  }

  /** The palette's command does the work, with its own questions. */
  async function author({ prompt, reply }: Exchange, command: string, done: string): Promise<void> {
    const name = wholeName(prompt) || undefined;
    if (name && command !== "newAgent") named(await definitions(parts), name, "agent or workflow");
    const file = await vscode.commands.executeCommand<string | undefined>(`subagent.${command}`, { name });
    if (!file) return reply.paragraph("Nothing was changed.");
    reply.write(`${done} `);
    reply.anchor({ files: [file] });
  }

  return {
    async plainWords(exchange) {
      return exchange.prompt ? coordinate(exchange, exchange.prompt) : exchange.reply.paragraph(describeCommands());
    },

    async run(exchange) {
      const { name, task } = parseNamedTask(exchange.prompt, "agent");
      return dispatch(exchange, { agent: name, task: (await attacher(exchange))(task) }, task);
    },

    async parallel(exchange) {
      const typed = parseParallel(exchange.prompt);
      const attach = await attacher(exchange);
      const tasks = typed.map(({ agent, task }) => ({ agent, task: attach(task) }));
      return dispatch(exchange, { tasks }, typed[0]?.task);
    },

    async chain(exchange) {
      const typed = parseChain(exchange.prompt);
      const attach = await attacher(exchange, true);
      const chain = typed.map(({ agent, task }) => ({ agent, task: attach(task) }));
      return dispatch(exchange, { chain }, typed[0]?.task);
    },

    implement: (exchange) => runWorkflow(exchange, "implement", exchange.prompt),
    "scout-and-plan": (exchange) => runWorkflow(exchange, "scout-and-plan", exchange.prompt),
    "implement-and-review": (exchange) => runWorkflow(exchange, "implement-and-review", exchange.prompt),

    async workflow(exchange) {
      const { name, task } = parseNamedTask(exchange.prompt, "workflow");
      return runWorkflow(exchange, name, task);
    },

    async review({ prompt, references, reply, options }) {
      const [place, ...others] = attachedPlaces(references);
      if (others.length > 0) throw mistake("Attach one file or selection, or none to review the changes.");
      reply.progress("Collecting what to review");
      const scope = place ? { ...fileScope(place), focus: prompt || undefined } : parseReview(prompt);
      function onStart(dispatchId: string): void {
        reply.heading(store.get(dispatchId)?.title ?? "");
        options.onStart?.(dispatchId);
      }
      if (!(await review.reviewChanges(scope, { ...options, onStart }))) reply.paragraph("Nothing was reviewed.");
    },

    async prompt(exchange) {
      const { name, rest } = splitName(exchange.prompt.replace(/^\//, ""));
      // pi knows those of packages, settings and a trusted project, but not a file that was saved since it started.
      const [{ prompts }, own] = await Promise.all([models.refresh(), templatesIn(join(piAgentDir(), "prompts"))]);
      const all = [...prompts, ...own];
      const names = [...new Set(all.map((each) => each.name))].join(", ");
      if (!name) throw mistake(names ? `Name a template: ${names}.` : "You have no prompt templates in pi.");
      const [template] = named(all, name, "prompt template");
      return coordinate(exchange, fillTemplate(await readTemplate(template), rest), true);
    },

    async list({ prompt, reply }) {
      const all = await definitions(parts);
      if (!prompt) return listDefinitions(all, reply);
      for (const definition of named(all, wholeName(prompt), "agent or workflow")) showDefinition(definition, reply);
    },

    new: (exchange) => author(exchange, "newAgent", "Created"),
    edit: (exchange) => author(exchange, "editAgent", "Opened"),
    rm: (exchange) => author(exchange, "deleteAgent", "Deleted"),

    async stats({ prompt, reply }) {
      if (prompt && prompt.toLowerCase() !== "reset") throw mistake(`/stats does not take "${headline(prompt)}".`);
      if (prompt) await vscode.commands.executeCommand("subagent.resetLedger");
      reply.paragraph(describeStats((await history.stats()).agents));
      reply.command("Show Ledger", "subagent.showLedger");
    },

    async show({ prompt, reply, show }) {
      const found = prompt ? (store.get(prompt) ?? (await history.load(prompt))) : store.recent()[0];
      if (!found) throw mistake(prompt ? "That run is not stored." : "Nothing has run in this window yet.");
      reply.heading(found.title);
      show(found);
    },
  };
}

function fileScope(place: vscode.Uri | vscode.Location): ReviewScope {
  return place instanceof vscode.Uri
    ? { kind: "file", uri: place }
    : { kind: "file", uri: place.uri, range: place.range };
}

async function attacher({ references, reply }: Exchange, inChain = false): Promise<(task: string) => string> {
  const { text, leftOut } = await describeAttachments(references, inChain);
  if (leftOut > 0)
    reply.paragraph("*An attachment is left out: only text, and files that are saved on disk, can go into a task.*");
  return (task) => (text ? `${task}\n\n${text}` : task);
}
