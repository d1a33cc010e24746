import { nearest } from "../../agents/nearest.ts";
import { mistake } from "./steps.ts";

/** Each command with what follows it, and an example where the form is not plain. */
export const USAGE = {
  run: ["/run <agent> <task>", "/run scout find the login code", '/run "api helper" list the endpoints'],
  parallel: [
    "/parallel <agent> <task> | <agent> <task>",
    "/parallel scout find the models | scout find the providers",
    "/parallel scout, reviewer -- look at src/auth",
    '/parallel scout "quote a task that holds | or ->" | scout find the tests',
  ],
  chain: [
    "/chain <agent> <task> -> <agent> [task]",
    "/chain scout find the login code -> planner plan a rate limit from {previous} -> worker",
  ],
  implement: ["/implement <task>"],
  "scout-and-plan": ["/scout-and-plan <task>"],
  "implement-and-review": ["/implement-and-review <task>"],
  workflow: ["/workflow <name> <task>"],
  review: ["/review [staged | branch [base]] [-- what to look for]", "/review branch main -- mind the locking"],
  prompt: ["/prompt <name> [arguments]"],
  list: ["/list [name]"],
  new: ["/new [name]"],
  edit: ["/edit [name]"],
  rm: ["/rm [name]"],
  stats: ["/stats [reset]"],
  show: ["/show [id of a run]"],
} satisfies Record<string, string[]>;

export type CommandName = keyof typeof USAGE;

export function isCommand(name: string): name is CommandName {
  return Object.hasOwn(USAGE, name);
}

/** The editor leaves a command that it does not know in the prompt. A slip must not be paid for as plain words. */
export function readCommand(picked: string | undefined, typed: string): { command?: CommandName; prompt: string } {
  const prompt = typed.trim();
  if (picked && isCommand(picked)) return { command: picked, prompt };
  const [taken = "", name] = /^\/([\w-]+)(?:\s+|$)/.exec(prompt) ?? [];
  if (name === undefined) return { prompt };
  const command = name.toLowerCase();
  if (isCommand(command)) return { command, prompt: prompt.slice(taken.length) };
  if (command === "help") return { prompt: "" };
  const near = nearest(command, Object.keys(USAGE));
  const hint = near && isCommand(near) ? `Did you mean ${USAGE[near][0]}?` : "Send @subagent alone to see them all.";
  throw mistake(`There is no command /${name}. ${hint}`);
}

export function describeUsage(command: CommandName): string {
  const [form, ...examples] = USAGE[command];
  return [`Usage: \`${form}\``, ...examples.map((example) => `- \`${example}\``)].join("\n");
}

export function describeCommands(): string {
  const forms = Object.values(USAGE).map(([form]) => `- \`${form}\``);
  const opening = "Say what you want in plain words, such as *Use scout to find the login code*, or give a command:";
  return [opening, ...forms].join("\n");
}
