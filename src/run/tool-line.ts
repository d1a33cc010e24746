import { CREATE_TOOL, TASK_ALIAS, TASK_TOOL } from "../protocol/tools.ts";
import { withEllipsis } from "./cut.ts";
import { headline, plural } from "./format.ts";

type Args = Record<string, unknown>;

/** A tool call in one line, read as `verb subject path detail`. A model wrote the arguments, so any may be odd. */
export interface ToolLine {
  /** A codicon. */
  icon: string;
  verb: string;
  /** A command or pattern. */
  subject?: string;
  place?: { path: string; line?: number; endLine?: number };
  detail?: string;
}

export function isDelegation(tool: string): boolean {
  return tool === TASK_TOOL || tool === TASK_ALIAS;
}

export function toolLine(name: string, args: Args): ToolLine {
  const place = typeof args.path === "string" && args.path !== "" ? { path: args.path } : undefined;
  if (isDelegation(name)) return { icon: "type-hierarchy-sub", verb: "Delegate", detail: delegates(args) };
  switch (name) {
    case "read":
      return { icon: "file", verb: "Read", place: place && { ...place, ...linesRead(args) } };
    case "edit":
      return { icon: "edit", verb: "Edit", place, detail: count(args.edits, "change") };
    case "write":
      return { icon: "new-file", verb: "Write", place };
    case "bash":
    case "powershell":
      return { icon: "terminal", verb: "Run", subject: words(args.command) };
    case "grep":
      return { icon: "search", verb: "Search", subject: words(args.pattern), place, detail: words(args.glob) };
    case "find":
      return { icon: "search", verb: "Find", subject: words(args.pattern), place };
    case "ls":
      return { icon: "folder", verb: "List", place: place ?? { path: "." } };
    case "git":
      return { icon: "source-control", verb: "Git", subject: otherArguments({ command: null, ...args }), place };
    case "diagnostics":
      return { icon: "checklist", verb: "Check problems", subject: otherArguments(args), place };
    case "symbols":
      return { icon: "symbol-method", verb: "Look up", subject: otherArguments(args), place };
    case CREATE_TOOL:
      return { icon: "person-add", verb: "Create agent", subject: words(args.name) };
    default:
      return { icon: "tools", verb: headline(name), subject: otherArguments(args), place };
  }
}

/** A tool call as plain text. */
export function describeCall(name: string, args: Args): string {
  const { verb, subject, place, detail } = toolLine(name, args);
  return [verb, subject, place && formatPlace(place), detail].filter(Boolean).join(" ");
}

export function formatPlace({ path, line, endLine }: NonNullable<ToolLine["place"]>): string {
  if (line === undefined) return path;
  return endLine === undefined || endLine === line ? `${path}:${line}` : `${path}:${line}-${endLine}`;
}

function linesRead({ offset, limit }: Args): { line?: number; endLine?: number } {
  const line = isCount(offset) ? offset : undefined;
  return isCount(limit) ? { line: line ?? 1, endLine: (line ?? 1) + limit - 1 } : { line };
}

function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) > 0;
}

function words(value: unknown): string | undefined {
  return typeof value === "string" ? headline(withEllipsis(value), 200) : undefined;
}

function count(value: unknown, noun: string): string | undefined {
  return Array.isArray(value) && value.length > 1 ? plural(value.length, noun) : undefined;
}

function delegates({ agent, workflow, tasks, chain }: Args): string {
  return count(tasks, "task") ?? count(chain, "step") ?? words(workflow ?? agent) ?? "1 task";
}

function otherArguments(args: Args): string | undefined {
  const parts = Object.entries(args).flatMap(([key, value]) => {
    if (key === "path" || value === false || value === null) return [];
    if (value === true) return [key];
    if (typeof value === "number") return [`${key}=${value}`];
    return [value].flat().map((entry) => words(entry) ?? "{…}");
  });
  return words(parts.join(" ")) || undefined;
}
