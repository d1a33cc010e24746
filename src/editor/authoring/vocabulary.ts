import { THINKING_LEVELS } from "../../protocol/thinking.ts";

export interface KeyHelp {
  doc: string;
  values?: readonly string[];
}

const FLAG = ["true", "false"];

const RUN_KEYS: Record<string, KeyHelp> = {
  model: { doc: "`provider/id`, a bare id or part of one, optionally with `:thinking`. `inherit` is the default." },
  thinking: { doc: "How much the model thinks. By default it is inherited with the model.", values: THINKING_LEVELS },
  maxTurns: { doc: "The most turns in one run. The default is `subagent.defaultMaxTurns`. 0 lifts the limit." },
  timeoutMs: { doc: "The longest run, in milliseconds or with a unit, as in `10m`. 0 lifts the limit." },
  maxTokens: { doc: "The most tokens in one run, summed over its turns. Cached tokens count." },
  maxCost: { doc: "The most dollars for one run. The model must have known prices." },
  isolation: { doc: "`worktree` runs it in a git worktree of its own.", values: ["worktree"] },
};

export const WORKFLOW_KEYS: Record<string, KeyHelp> = {
  name: { doc: "The name to run it by. The default is the file's name." },
  description: { doc: "What it is for. People read this, and models choose by it. Required." },
  enabled: { doc: "`false` switches it off.", values: FLAG },
};

export const AGENT_KEYS: Record<string, KeyHelp> = {
  ...WORKFLOW_KEYS,
  tools: { doc: "The only tools it may use, or `none`. Without this it gets pi's default tools and your extensions'." },
  excludeTools: { doc: "Tools that it may not use, whatever `tools` says. `*` stands for any text." },
  readOnly: { doc: "`true` removes every tool that can write, the shell too.", values: FLAG },
  systemPrompt: {
    doc: "Whether the body is added to pi's prompt or is the whole prompt.",
    values: ["append", "replace"],
  },
  ...RUN_KEYS,
  allowSubagents: { doc: "`true` gives it the `task` tool, to hand work to other agents.", values: FLAG },
  allowedAgents: { doc: "The only agents that it may call. This does not let it delegate: `allowSubagents` does." },
  maxSubagentDepth: { doc: "Lowers the nesting limit below this agent. A top-level run has depth 1." },
  disableModelInvocation: { doc: "`true` lets only you start it, never a model.", values: FLAG },
  skills: { doc: "The pi skills that it is told of. Without this it gets none." },
  inheritProjectContext: { doc: "`false` leaves AGENTS.md out of its prompt.", values: FLAG },
  inheritGlobalContext: { doc: "`false` leaves out your own AGENTS.md, and keeps the project's.", values: FLAG },
  extensions: { doc: "`false` runs it without your pi extensions.", values: FLAG },
};

export const STEP_KEYS: Record<string, KeyHelp> = {
  ...RUN_KEYS,
  cwd: { doc: "The folder that this step works in, from the workspace folder." },
  parallel: { doc: "`true` runs it beside the step before. The next step gets all their replies.", values: FLAG },
  pause: { doc: "`true` lets you edit the hand-over before this step. A first step pauses after it.", values: FLAG },
};

export const TOOLS: Record<string, string> = {
  read: "Reads a file.",
  grep: "Searches the text of files.",
  find: "Finds files by name.",
  ls: "Lists a folder.",
  git: "Reads git's status, diff, log, show and blame. It cannot write.",
  diagnostics: "Reads the editor's errors and warnings.",
  symbols: "Asks the editor's language servers about symbols.",
  edit: "Changes part of a file.",
  write: "Creates or replaces a file.",
  bash: "Runs any shell command, so it can also write.",
  powershell: "Runs any PowerShell command, so it can also write.",
  task: "Hands work to other agents. It needs `allowSubagents: true`.",
};

export const PLACEHOLDERS: Record<string, string> = {
  task: "The request that the workflow was started with.",
  previous: "The reply of the step before. A first step has none.",
  diff: "What the earlier steps changed.",
};
