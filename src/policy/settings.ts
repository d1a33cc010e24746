export interface Settings {
  piPath?: string;
  confirmProjectAgents: "ask" | "allow" | "deny";
  allowModelCreatedDefinitions: boolean;
  allowUserScopeCreation: boolean;
  maxDepth: number;
  defaultMaxTurns: number;
  defaultTimeoutMs: number;
  defaultMaxCost?: number;
  maxConcurrency: number;
  defaultModel?: string;
  agentModels: Record<string, string>;
  saveBeforeRun: boolean;
  /** pi models, besides its default, that the chat's model picker offers. */
  chatModels: string[];
  /** From pi's own settings.json. */
  piDefault: { provider?: string; model?: string };
  /** Each names a bad value that was passed over. */
  problems: string[];
}
