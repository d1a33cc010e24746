import type { Budgets, Problem, Source, Task, ThinkingLevel } from "../protocol/api.ts";

interface DefinitionFile {
  name: string;
  description: string;
  source: Source;
  /** Absolute, as found: a symlink is not resolved. */
  file: string;
  /** Of the text that was parsed. Approval is bound to it. */
  hash: string;
  /** The file is sound and enabled. */
  runnable: boolean;
  problems: Problem[];
}

export interface Agent extends DefinitionFile {
  kind: "agent";
  prompt: string;
  systemPrompt: "append" | "replace";
  /** The allowlist in pi's names, after `excludeTools` and `readOnly`. Absent where the file gives none. */
  tools?: string[];
  /** These two narrow the default tools of an agent without an allowlist. A name may hold `*` wildcards. */
  excludeTools: string[];
  readOnly: boolean;
  /** Absent to inherit. */
  model?: string;
  thinking?: ThinkingLevel;
  budgets: Budgets;
  allowSubagents: boolean;
  /** The only agents that it may call. */
  mayCall?: string[];
  modelMayCall: boolean;
  /** Whether the child gets AGENTS.md, and the user's pi extensions. */
  contextFiles: boolean;
  extensions: boolean;
  skills: string[];
  isolation?: "worktree";
}

export interface WorkflowStep extends Task {
  agent: string;
  parallel: boolean;
  pause: boolean;
}

export interface Workflow extends DefinitionFile {
  kind: "workflow";
  steps: WorkflowStep[];
}

export type Definition = Agent | Workflow;

/** All files seen from one folder, broken and shadowed ones too, lowest source first. */
export interface Listing {
  agents: Agent[];
  workflows: Workflow[];
}

export interface Catalog {
  /** The files as they are now. Without a folder, there are no project files. */
  list(folder: string | undefined): Promise<Listing>;
}
