export const EDIT_TOOLS: readonly string[] = ["edit", "write"];
export const SHELL_TOOLS: readonly string[] = ["bash", "powershell"];
/** The only tools known not to write. Any other, such as a pi extension's, is assumed able to. */
export const READING_TOOLS: readonly string[] = ["read", "grep", "find", "ls", "git", "diagnostics", "symbols"];
export const TASK_TOOL = "task";

/** Delegation changes nothing by itself: the nested runs answer for their own tools. */
export function toolCanWrite(name: string): boolean {
  return !READING_TOOLS.includes(name) && name !== TASK_TOOL;
}
