import { EDIT_TOOLS, READING_TOOLS, SHELL_TOOLS, TASK_TOOL } from "../protocol/tools.ts";
import { remembered } from "./remembered.ts";

/** pi's built-in tools and ours. Any other name is checked when the agent runs. */
export const OWN_TOOLS: readonly string[] = [...READING_TOOLS, ...EDIT_TOOLS, ...SHELL_TOOLS, TASK_TOOL];

/** What Claude Code, opencode, Copilot and Gemini call them, in lower case and without `_` or `-`. */
const SPELLINGS: Record<string, string> = {
  read: "readfile read/readfile search/readfile view",
  grep: "search codebase search/codebase textsearch search/textsearch grepsearch searchfilecontent",
  find: "glob filesearch search/filesearch",
  ls: "list listdir listdirectory search/listdirectory",
  edit: "multiedit editfile editfiles edit/editfiles",
  write: "writefile createfile edit/createfile",
  bash: "shell execute runcommands runinterminal execute/runinterminal runcommands/runinterminal runshellcommand",
  diagnostics: "problems read/problems",
  symbols: "usages search/usages",
  task: "agent subagent runsubagent agent/runsubagent customagent",
};

const PI_NAMES = new Map(
  OWN_TOOLS.flatMap((tool) => [tool, ...(SPELLINGS[tool]?.split(" ") ?? [])].map((spelling) => [spelling, tool])),
);

/** pi's name for a tool. One that is not known keeps its spelling. */
export const toPiToolName = remembered((name): string => {
  const own = PI_NAMES.get(name.toLowerCase().replaceAll(/(?<=\w)[_-](?=\w)/g, ""));
  if (own) return own;
  const mcp = /^mcp(?::([^/]+)(?:\/(.+))?|__(.+?)(?:__(.+))?)$/.exec(name);
  if (mcp) return mcpName(mcp[1] ?? mcp[3] ?? "", mcp[2] ?? mcp[4] ?? "*");
  const fromExtension = /^ext:.+\/([^/*]+)$/.exec(name)?.[1];
  return fromExtension && !OWN_TOOLS.includes(fromExtension) ? fromExtension : name;
});

function mcpName(server: string, tool: string): string {
  return (server === "*" && tool === "*" ? "mcp__*" : `mcp__${server}__${tool}`).replaceAll(/[^\w*]/g, "_");
}
