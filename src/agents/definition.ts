import type { Budgets, Problem, Source, Task } from "../protocol/api.ts";
import type { ThinkingLevel } from "../protocol/thinking.ts";

export interface FileProblem extends Problem {
  /** A replacement on the problem's line that would mend it. */
  fix?: { from: string; to: string };
}

/** Where a file was found. */
export interface Origin {
  source: Source;
  file: string;
  /** In a `.claude` folder, the body replaces the system prompt by default. */
  claude?: boolean;
}

export interface DefinitionFile {
  name: string;
  /** Absent where the name is the file's. */
  nameLine?: number;
  description: string;
  source: Source;
  /** Absolute, as found: a symlink is not resolved. */
  file: string;
  /** Of the text that was parsed. Approval is bound to it. */
  hash: string;
  /** The file is sound and enabled. */
  runnable: boolean;
  problems: FileProblem[];
  /** The earlier file in the same folder that has this name, and keeps it. */
  duplicateOf?: string;
}

export interface Agent extends DefinitionFile {
  kind: "agent";
  prompt: string;
  systemPrompt: "append" | "replace";
  /** The allowlist in pi's names, after `excludeTools` and `readOnly`. Absent where the file gives none. */
  tools?: string[];
  /** These two narrow the default tools, and whatever a `*` in the allowlist matches. See `matchesTool`. */
  excludeTools: string[];
  readOnly: boolean;
  /** Absent to inherit. */
  model?: string;
  thinking?: ThinkingLevel;
  budgets: Budgets;
  allowSubagents: boolean;
  /** The only agents that it may call. */
  mayCall?: string[];
  /** Lowers the nesting limit for the runs below it. */
  maxDepth?: number;
  modelMayCall: boolean;
  /** Whether the child gets AGENTS.md, and the user's pi extensions. */
  contextFiles: boolean;
  extensions: boolean;
  /** Leaves out the AGENTS.md of pi's agent directory, and keeps the project's. */
  globalContext?: false;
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
  /** The line of each step's heading. */
  stepLines: number[];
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
  /** The user's and the project's folders of agents and workflows, also those that do not exist yet. */
  watchRoots(folder: string | undefined): string[];
  /** Where a new file goes: the folder that discovery found, else the one that it would find first. */
  folderFor(kind: Definition["kind"], project: string | undefined): string;
  /** How a file would be read, or undefined if it lies in none of the folders. */
  originOf(file: string, folder: string | undefined): Origin | undefined;
}
