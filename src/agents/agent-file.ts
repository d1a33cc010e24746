import { matchesTool, TASK_TOOL } from "../protocol/tools.ts";
import type { Agent, Origin } from "./definition.ts";
import { keyOf } from "./keys.ts";
import {
  type Identity,
  IDENTITY_READERS,
  type Readers,
  RUN_READERS,
  type RunOptions,
  UNENFORCEABLE,
  unknownKey,
} from "./shared-keys.ts";
import { applyToolRules, EVERYTHING, narrowCalls, TOOL_READERS, type ToolRules } from "./tool-rules.ts";
import {
  asFlag,
  attempt,
  BadValue,
  choice,
  count,
  type Field,
  flag,
  isEmpty,
  list,
  problemAt,
  text,
} from "./values.ts";

type Settings = Pick<Agent, "modelMayCall" | "contextFiles" | "globalContext" | "extensions" | "skills" | "maxDepth">;

interface Draft extends Identity, RunOptions, ToolRules, Settings {
  systemPrompt?: Agent["systemPrompt"];
  provider?: string;
  /** A no from any key is final. */
  delegates?: boolean;
}

const READERS: Readers<Draft> = {
  ...IDENTITY_READERS,
  ...RUN_READERS,
  ...TOOL_READERS,
  provider({ value }, draft) {
    if (!isEmpty(value)) draft.provider = text(value);
  },
  systemPrompt({ value }, draft) {
    const mode = choice(value, ["append", "replace"]);
    if (draft.systemPrompt !== "replace") draft.systemPrompt = mode;
  },
  allowSubagents({ value }, draft) {
    draft.delegates = flag(value) && draft.delegates !== false;
  },
  spawning({ value }, draft) {
    if (asFlag(value) === false) draft.delegates = false;
    else if (asFlag(value) === undefined) narrowCalls(draft, list(value));
  },
  allowedAgents({ value }, draft) {
    const names = asFlag(value) === false ? [] : list(value);
    if (!names.some((name) => EVERYTHING.test(name))) narrowCalls(draft, names);
  },
  maxSubagentDepth({ value }, draft) {
    if (isEmpty(value) || count(value) === Infinity) return;
    draft.maxDepth = Math.min(count(value), draft.maxDepth ?? Infinity);
    if (draft.maxDepth < 2) draft.delegates = false;
  },
  disableModelInvocation({ value }, draft) {
    if (flag(value)) draft.modelMayCall = false;
  },
  infer({ value }, draft) {
    if (!flag(value)) draft.modelMayCall = false;
  },
  inheritProjectContext({ value }, draft) {
    if (!flag(value)) draft.contextFiles = false;
  },
  noContextFiles({ value }, draft) {
    if (flag(value)) draft.contextFiles = false;
  },
  inheritGlobalContext({ value }, draft) {
    if (!flag(value)) draft.globalContext = false;
  },
  extensions({ value }, draft) {
    if (isEmpty(value) || asFlag(value) === false) draft.extensions = false;
    else if (asFlag(value) === undefined && !list(value).every((name) => EVERYTHING.test(name))) {
      throw new BadValue(`${UNENFORCEABLE} Write true for all of your pi extensions, or false for none.`);
    }
  },
  isolated({ value }, draft) {
    if (flag(value)) draft.extensions = false;
  },
  skills(field, draft) {
    if (asFlag(field.value) === false) return;
    const names = list(field.value);
    if (names.some((name) => EVERYTHING.test(name))) {
      draft.problems.push(problemAt(field, "hint", "an agent gets only the skills that it names."));
    }
    draft.skills = [...new Set([...draft.skills, ...names.filter((name) => !EVERYTHING.test(name))])];
  },
};

export type AgentContent = Identity & Omit<Agent, keyof Identity | "source" | "file" | "hash" | "runnable">;

export function readAgent(fields: readonly Field[], body: string, origin: Origin): AgentContent {
  const draft: Draft = {
    problems: [],
    budgets: {},
    denied: [],
    limited: [],
    readOnly: false,
    modelMayCall: true,
    contextFiles: true,
    extensions: true,
    skills: [],
  };
  for (const field of fields) {
    const key = keyOf(field.key);
    const read = key && READERS[key];
    if (read) attempt(field, draft.problems, () => read(field, draft));
    else if (field.key === "mode" && isReadOnlyMode(field.value)) draft.readOnly = true;
    else draft.problems.push(unknownKey(field));
  }

  const { allowed, denied: _denied, limited: _limited, delegates, provider, model, ...settled } = draft;
  const { problems, ...access } = applyToolRules(draft, delegates === true);
  const toolsField = fields.find(({ key }) => keyOf(key) === "tools");
  if (toolsField && allowed?.includes(TASK_TOOL) && delegates === undefined) {
    problems.push(problemAt(toolsField, "warning", "it cannot delegate without allowSubagents: true."));
  }
  const skillsField = fields.find(({ key }) => keyOf(key) === "skills");
  if (skillsField && draft.skills.length > 0 && access.tools?.some(opensSkills) === false) {
    problems.push(problemAt(skillsField, "warning", "pi leaves skills out for an agent with neither read nor bash."));
  }
  const prompt = body.trim();
  return {
    ...settled,
    ...access,
    kind: "agent",
    prompt,
    systemPrompt: prompt === "" ? "append" : (draft.systemPrompt ?? (origin.claude ? "replace" : "append")),
    model: provider && model && !model.startsWith(`${provider}/`) ? `${provider}/${model}` : model,
    problems: [...draft.problems, ...problems],
  };
}

function opensSkills(tool: string): boolean {
  return matchesTool(tool, "read") || matchesTool(tool, "bash");
}

function isReadOnlyMode(value: unknown): boolean {
  return typeof value === "string" && /^(plan|ask|read[ _-]?only)$/i.test(value);
}
