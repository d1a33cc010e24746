import { misspelt } from "./nearest.ts";
import { remembered } from "./remembered.ts";

/** The keys that have an effect, each with what other tools call it. */
const SPELLINGS = {
  name: "",
  description: "",
  tools: "allowedTools allowTools",
  excludeTools: "disallowedTools disallowTools denyTools deniedTools excludedTools blockedTools disabledTools",
  readOnly: "",
  permission: "permissions",
  permissionMode: "sandboxMode",
  model: "",
  provider: "",
  thinking: "thinkingLevel effort reasoningEffort",
  systemPrompt: "systemPromptMode promptMode",
  maxTurns: "turnBudget turnLimit maxSteps maxIterations steps",
  timeoutMs: "maxRuntimeMs maxExecutionTimeMs maxDurationMs",
  timeoutSeconds: "timeoutSec timeoutSecs",
  timeoutMinutes: "timeoutMin timeoutMins maxTimeMinutes",
  timeout: "",
  maxTokens: "tokenBudget tokenLimit",
  maxCost: "maxCostUsd maxBudgetUsd",
  allowSubagents: "allowNestedSubagents",
  spawning: "canDelegate canSpawn allowDelegation",
  allowedAgents: "agents allowedChildren allowedSubagents subagents subagentAgents spawns",
  maxSubagentDepth: "maxDepth",
  disableModelInvocation: "",
  infer: "",
  inheritProjectContext: "contextFiles",
  noContextFiles: "omitClaudeMd",
  inheritGlobalContext: "",
  extensions: "inheritExtensions",
  isolated: "noExtensions",
  skills: "skill",
  isolation: "",
  worktree: "",
  enabled: "enable",
  disabled: "disable",
};
export type Key = keyof typeof SPELLINGS;

/** To overlook any other key would let the agent do more than its file says. */
const HARMLESS: readonly Key[] = ["name", "description", "model", "provider", "thinking", "systemPrompt", "skills"];

/** Other tools' keys that take nothing from an agent. */
const FOREIGN = `color colour icon emoji displayName title label version author license category tags type priority
  metadata examples capabilities triggers keywords mode hidden temperature topP memory background runInBackground async
  mcpServers initialPrompt argumentHint handoffs target userInvocable userInvokable package advertise aliases output
  outputMode outputSchema defaultReads defaultProgress defaultContext interactive inheritSkills inheritContext skillPath
  fallbackModels maxRetries acceptance acceptanceRole completionGuard mutationTools subagentOnlyExtensions persistSession
  outputTranscript sessionDir sessionMode autoExit prompt cwd agent models subagent reads progress phase as`;

/** Other tools' keys that confine an agent in ways that pi cannot. */
const CONFINING = "launcher machine runner hooks cli container network fileRegex toolBudget toolTimeoutMs guardrails";
const CONFINING_WORDS =
  /^(max|only|no (tools|network|write|edit|shell|bash))\b|\b(den(y|ied)|disallow|forbid|block(ed|list)|restrict|sandbox|permission|exclude|readonly|whitelist|blacklist|allow(ed|list)|approval|confirm)|\b(budget|limits?|only)$/;

const fold = remembered((key) => key.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, ""));

const words = (list: string): string[] => list.split(/\s+/).filter(Boolean);
const KNOWN = new Map(
  (Object.keys(SPELLINGS) as Key[]).flatMap((key) =>
    [key, ...words(SPELLINGS[key])].map((spelling) => [fold(spelling), { key, spelling }]),
  ),
);
const FOREIGN_KEYS = new Set(words(FOREIGN).map(fold));
const CONFINING_KEYS = new Set(words(CONFINING).map(fold));

/** Letter case, `_` and `-` make no difference. */
export function keyOf(spelling: string): Key | undefined {
  return KNOWN.get(fold(spelling))?.key;
}

export function restricts(key: Key | undefined): boolean {
  return key !== undefined && !HARMLESS.includes(key);
}

export function restrictsTools(key: Key | undefined): boolean {
  return ["tools", "excludeTools", "readOnly", "permission", "permissionMode"].includes(key ?? "");
}

export function isForeign(spelling: string): boolean {
  return FOREIGN_KEYS.has(fold(spelling));
}

/** Whether a key that has no effect here is, by its name, a restriction. */
export const confines = remembered((spelling): boolean => {
  const phrase = spelling.replaceAll(/(?<=[a-z])(?=[A-Z])|[_.-]+/g, " ").toLowerCase();
  return CONFINING_KEYS.has(fold(spelling)) || CONFINING_WORDS.test(phrase);
});

/** The spelling that an unknown key is a slip away from. */
export const intendedKey = remembered((spelling): string | undefined => {
  if (isForeign(spelling)) return undefined;
  return KNOWN.get(misspelt(fold(spelling), KNOWN.keys()) ?? "")?.spelling;
});
