export const EDIT_TOOLS: readonly string[] = ["edit", "write"];
export const SHELL_TOOLS: readonly string[] = ["bash", "powershell"];
/** The only tools known not to write. Any other, such as a pi extension's, is assumed able to. */
export const READING_TOOLS: readonly string[] = ["read", "grep", "find", "ls", "git", "diagnostics", "symbols"];
export const CREATE_TOOL = "create_subagent";
export const TASK_TOOL = "task";
/** pi's prompt templates know the task tool by this name, so a coordinator that runs one answers to it too. */
export const TASK_ALIAS = "subagent";

/** Delegation changes nothing by itself: the nested runs answer for their own tools. */
export function toolCanWrite(name: string): boolean {
  return !READING_TOOLS.includes(name) && name !== TASK_TOOL;
}

/** A denylist is read generously: `WebFetch` also denies `web_fetch`. */
export function isExcluded(patterns: readonly string[], name: string): boolean {
  const fold = (text: string): string => text.toLowerCase().replace(/(?<![_-])[_-](?![_-])/g, "");
  return patterns.some((pattern) => matchesTool(pattern, name) || matchesTool(fold(pattern), fold(name)));
}

/** `*` in a pattern stands for any run of characters. */
export function matchesTool(pattern: string, name: string): boolean {
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop();
  if (last === undefined) return pattern === name;
  let at = name.startsWith(first) ? first.length : Infinity;
  for (const part of parts) at = name.includes(part, at) ? name.indexOf(part, at) + part.length : Infinity;
  return name.endsWith(last) && at <= name.length - last.length;
}
