import type { Agent, Catalog, Definition } from "../agents/definition.ts";
import type { Spares } from "../pi/spares.ts";
import type { Settings } from "../policy/settings.ts";
import type { RunResult } from "../protocol/api.ts";
import type { ModelInfo, ModelRequest, ModelResult, ModelStream } from "../protocol/models.ts";
import type { Outcome } from "../protocol/run-events.ts";
import type { DispatchState, RunState } from "../run/state.ts";
import type { RunStore } from "../run/store.ts";

/** Everything that the dispatcher knows of the world. */
export interface Ports {
  store: RunStore;
  catalog: Catalog;
  spares: Spares;
  /** Replies too long for a calling model are written under `dispatches` here. */
  storage: string;
  /** The workspace's folders, the active editor's first. */
  folders(): string[];
  settings(folder?: string): Settings;
  consent: Consent;
  hooks(): readonly RunHooks[];
  /** Our own tools, such as `git`, which win over a pi tool of the same name. */
  hostTools(): readonly HostTool[];
  editor: EditorPort;
  /** Brings a stored dispatch into the store. */
  load(dispatchId: string): Promise<DispatchState | undefined>;
  log(line: string): void;
}

/** The editor's language models and tools. */
export interface EditorPort {
  /** With provider `vscode`. */
  models(): Promise<ModelInfo[]>;
  complete(request: ModelRequest, stream: ModelStream): Promise<ModelResult>;
  tool(name: string): HostTool | undefined;
}

/** A run as it is at the moment of a hook's call. */
export interface RunContext {
  dispatch: DispatchState;
  run: RunState;
  /** Whether any of its tools can write. */
  canWrite: boolean;
  signal: AbortSignal;
}

export interface WritingCall {
  callId: string;
  tool: string;
  /** The absolute path for `edit` and `write`. Any other tool may write anywhere. */
  path?: string;
}

export type Report = Partial<Pick<RunResult, "references" | "findings" | "changes">>;

/** How findings and changes take part in a run without the dispatcher knowing them. */
export interface RunHooks {
  /** After approval, before anything starts. */
  beforeDispatch?(): Promise<void> | undefined;
  /**
   * Before each process of a run is chosen, so it delays the first request. `cwd` moves the run, and `note` is added to
   * its first task. `run.step.isolation` already reflects the agent's file. A rejection fails the run.
   */
  beforeRun?(context: RunContext): Promise<{ cwd?: string; note?: string } | undefined> | undefined;
  /** The text for {diff} in a workflow step: what the earlier steps changed. */
  diff?(context: RunContext): Promise<string>;
  /** The tool waits for this. A rejection refuses the call, and its message goes to the model. */
  beforeWrite?(context: RunContext, call: WritingCall): Promise<void>;
  /** Follows every `beforeWrite` that resolved, even if pi died in the call. */
  afterWrite?(context: RunContext, call: WritingCall): Promise<void>;
  /** After each process of a run, however it went, and before the run shows as ended. */
  afterRun?(context: RunContext, outcome: Outcome): Promise<Report | undefined>;
}

/** A tool that a child sees and the host runs. */
export interface HostTool {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: object;
  /** A rejection is the tool's error, and its message goes to the model. */
  execute(args: unknown, context: RunContext): Promise<string>;
}

export interface ApprovalRequest {
  definition: Definition;
  /** The user's own or built-in file of the same name, if this one hides it. */
  shadowed?: Definition;
}

/** What the user has decided, and how to ask for more. */
export interface Consent {
  isWorkspaceTrusted(): boolean;
  isApproved(definition: Definition): boolean;
  /** Asks about a project file, and remembers a yes. */
  askApproval(request: ApprovalRequest): Promise<"run" | "use-shadowed" | "refuse">;
  /** Whether to run an unpriced model, on which the default cap cannot hold. Asks once for a model. */
  acceptsUncapped(model: string): Promise<boolean>;
  /** Listed tools that the user has chosen to run this agent without. */
  droppedTools(agent: Agent): readonly string[];
  /** Whether the user has let pi load the project resources of this folder. */
  grantsProjectResources(cwd: string): boolean;
}
