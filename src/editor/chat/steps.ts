import type { Task } from "../../protocol/api.ts";
import { SubagentError } from "../../protocol/errors.ts";

export type TypedTask = Required<Pick<Task, "agent" | "task">>;

const QUOTED = /"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|`[^`]*`/;
const OPENING_QUOTE = /^["'“‘`]/;
const NAME = new RegExp(`^(?:(?<quoted>${QUOTED.source})[:,]?|(?<bare>\\S+))`);
/** A quote counts only as a whole argument, so that an apostrophe is none. */
const STEP_BREAK = new RegExp(
  `\`\`\`[^]*?\`\`\`|\`[^\`\\n]*\`|(?<!\\S)(?:${QUOTED.source})(?=[\\s.,:;?!]|$)|(?<=\\s)(?<mark>\\||->|→)(?=\\s|$)|(?<line>\\n)`,
  "g",
);
const LISTED_NAME = new RegExp(`${QUOTED.source}|[^\\s,|→]+`, "g");

/** The first word, or the first words in quotes, and all that follows as it was typed. */
export function splitName(prompt: string): { name: string; rest: string } {
  const text = prompt.trim();
  const { 0: taken = "", groups: { quoted, bare = "" } = {} } = NAME.exec(text) ?? {};
  if (OPENING_QUOTE.test(bare)) throw mistake(`The quote before ${bare.slice(1)} is not closed.`);
  return { name: quoted?.slice(1, -1).trim() ?? bare.replace(/[:,]$/, ""), rest: text.slice(taken.length).trim() };
}

/** A name that is all of the prompt needs no quotes. */
export function wholeName(prompt: string): string {
  return unquote(prompt.trim());
}

export function parseNamedTask(prompt: string, kind: "agent" | "workflow"): { name: string; task: string } {
  const { name, rest } = splitName(prompt);
  if (!name) throw mistake(`Name the ${kind}.`);
  if (!rest) throw mistake(`Give ${name} a task.`);
  return { name, task: rest };
}

export function parseParallel(prompt: string): TypedTask[] {
  const tasks = parseSteps(prompt);
  const idle = tasks.find(({ task }) => !task);
  if (idle) throw mistake(`Give ${idle.agent} a task.`);
  return tasks;
}

/** Every step but the first gets the reply before it: where it says {previous}, or else at its end. */
export function parseChain(prompt: string): TypedTask[] {
  return parseSteps(prompt).map(({ agent, task }, index) => {
    if (index === 0 && !task) throw mistake(`Give ${agent} a task.`);
    return { agent, task: index === 0 || task.includes("{previous}") ? task : `${task}\n\n{previous}`.trimStart() };
  });
}

/** The word after `branch` is its base, so words for the reviewer follow a base or `--`. */
export function parseReview(prompt: string): {
  kind: "uncommitted" | "staged" | "branch";
  base?: string;
  focus?: string;
} {
  const scope =
    /^(?:(?:--)?(?:(?<staged>staged)|(?<branch>branch)(?:\s+(?<base>[^\s-]\S*))?|uncommitted)(?:\s+|$))?(?:--\s+)?/i;
  const { 0: taken = "", groups: { staged, branch, base } = {} } = scope.exec(prompt) ?? {};
  const kind = staged ? "staged" : branch ? "branch" : "uncommitted";
  return { kind, base, focus: prompt.slice(taken.length) || undefined };
}

export function mistake(message: string): SubagentError {
  return new SubagentError("invalid", message);
}

function parseSteps(prompt: string): TypedTask[] {
  const text = prompt.trim();
  const steps = sharedTask(text) ?? splitSteps(text).map(toStep);
  if (steps.length === 0) throw mistake("Name the agents and their tasks.");
  return steps;
}

/** `scout, reviewer -- the task` */
function sharedTask(text: string): TypedTask[] | undefined {
  const dashes = /(?<=\s)--(?=\s)/.exec(text);
  if (!dashes) return undefined;
  const head = text.slice(0, dashes.index).replaceAll("->", "→");
  const names = head.match(LISTED_NAME) ?? [];
  const joints = head.replace(LISTED_NAME, "").replace(/\s/g, "");
  if (names.length < 2 || joints.length !== names.length - 1) return undefined;
  return names.map((name) => ({ agent: unquote(name), task: text.slice(dashes.index + 2).trim() }));
}

/** Where the user has marked no step, each line is one. */
function splitSteps(text: string): string[] {
  const found = [...text.matchAll(STEP_BREAK)];
  const marks = found.filter(({ groups }) => groups?.mark);
  const breaks = marks.length > 0 ? marks : found.filter(({ groups }) => groups?.line);
  const starts = [0, ...breaks.map(({ 0: mark, index }) => index + mark.length)];
  return starts.map((start, index) => text.slice(start, breaks[index]?.index).trim()).filter(Boolean);
}

function toStep(text: string): TypedTask {
  const { name, rest } = splitName(text.replace(/^(?:[-*]|\d+[.)])\s+/, ""));
  return { agent: name, task: rest.startsWith("`") ? rest : unquote(rest) };
}

function unquote(text: string): string {
  return QUOTED.exec(text)?.[0] === text ? text.slice(1, -1).trim() : text;
}
