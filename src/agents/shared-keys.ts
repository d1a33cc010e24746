import type { Budgets } from "../protocol/api.ts";
import { THINKING_LEVELS, type ThinkingLevel } from "../protocol/thinking.ts";
import type { FileProblem } from "./definition.ts";
import { confines, intendedKey, isForeign, type Key, keyOf, restricts } from "./keys.ts";
import { OWN_TOOLS, toPiToolName } from "./tool-names.ts";
import {
  asFlag,
  BadValue,
  choice,
  count,
  dollars,
  duration,
  type Field,
  flag,
  isEmpty,
  isMap,
  list,
  problemAt,
  text,
} from "./values.ts";

export type Readers<Draft> = Partial<Record<Key, (field: Field, draft: Draft) => void>>;

export const UNENFORCEABLE = "this restriction cannot be enforced here, so the file does not run.";

export interface Identity {
  name?: string;
  description?: string;
  problems: FileProblem[];
}

/** What agents and workflows have in common. */
export const IDENTITY_READERS: Readers<Identity> = {
  name({ value }, draft) {
    if (isEmpty(value)) return;
    if (/\p{Cc}/u.test(text(value))) throw new BadValue("must be one line.");
    draft.name = once(draft.name, text(value).normalize());
  },
  description({ value }, draft) {
    if (!isEmpty(value)) draft.description ||= text(value);
  },
  enabled({ value }) {
    if (!flag(value)) throw new BadValue("this file is switched off.", { from: text(value), to: "true" });
  },
  disabled({ value }) {
    if (flag(value)) throw new BadValue("this file is not enabled.", { from: text(value), to: "false" });
  },
};

export interface RunOptions {
  model?: string;
  thinking?: ThinkingLevel;
  isolation?: "worktree";
  budgets: Budgets;
  problems: FileProblem[];
}

/** What agents and workflow steps have in common. Of two values for one key, the stricter holds. */
export const RUN_READERS: Readers<RunOptions> = {
  model(field, draft) {
    if (isEmpty(field.value)) return;
    const [model = "", ...fallbacks] = list(field.value);
    if (fallbacks.length > 0) draft.problems.push(problemAt(field, "hint", `only the first, ${model}, is used.`));
    if (!/^(inherit|default|)$/i.test(model)) draft.model = once(draft.model, model);
  },
  thinking(field, draft) {
    const { key, value } = field;
    // Claude Code also takes a number here, which names no level of pi's.
    if (key === "effort" && /^\d{2,}$/.test(String(value))) return void draft.problems.push(unknownKey(field));
    if (isEmpty(value) || /^(inherit|default|auto)$/i.test(text(value)) || asFlag(value) === true) return;
    const level = asFlag(value) === false ? "off" : choice(value, THINKING_LEVELS);
    draft.thinking = THINKING_LEVELS.find((lowest) => lowest === level || lowest === draft.thinking);
  },
  isolation({ value }, draft) {
    if (!isEmpty(value) && asFlag(value) !== false) draft.isolation = choice(value, ["worktree"]);
  },
  worktree({ value }, draft) {
    if (flag(value)) draft.isolation = "worktree";
  },
  maxTurns(field, draft) {
    const { key, value } = field;
    if (key === "steps" && typeof value === "object") draft.problems.push(unknownKey(field));
    else tighten(draft, "maxTurns", isMap(value) ? (value.maxTurns ?? value.max_turns ?? value) : value, count);
  },
  timeoutMs: ({ value }, draft) => tighten(draft, "timeoutMs", value, (given) => duration(given, 1)),
  timeoutSeconds: ({ value }, draft) => tighten(draft, "timeoutMs", value, (given) => duration(given, 1000)),
  timeoutMinutes: ({ value }, draft) => tighten(draft, "timeoutMs", value, (given) => duration(given, 60_000)),
  timeout(field, draft) {
    if (isEmpty(field.value)) return;
    // Tools disagree on the unit. This is the shortest one that gives a run any time.
    const unitMs = duration(field.value, 1) < 10_000 ? 1000 : 1;
    tighten(draft, "timeoutMs", field.value, (given) => duration(given, unitMs));
    if (duration(field.value, 1) === duration(field.value, 1000)) return;
    const message = `this has no unit, and is read as ${unitMs === 1 ? "milliseconds" : "seconds"}.`;
    const fix = { from: field.key, to: unitMs === 1 ? "timeoutMs" : "timeoutSeconds" };
    draft.problems.push({ ...problemAt(field, "warning", message), fix });
  },
  maxTokens({ value }, draft) {
    if (!isEmpty(value) && count(value) === 0) throw new BadValue("must be above 0. Leave it out for no limit.");
    tighten(draft, "maxTokens", value, count);
  },
  maxCost: ({ value }, draft) => tighten(draft, "maxCost", value, dollars),
};

function tighten({ budgets }: RunOptions, key: keyof Budgets, value: unknown, read: (value: unknown) => number): void {
  if (isEmpty(value)) return;
  const limit = Math.min(read(value) || Infinity, budgets[key] || Infinity);
  if (limit < Infinity) budgets[key] = limit;
  else if (key === "maxTurns" || key === "timeoutMs") budgets[key] = 0;
}

function once(earlier: string | undefined, value: string): string {
  if (earlier !== undefined && earlier !== value) throw new BadValue(`this is already given, as "${earlier}".`);
  return value;
}

/** A key that has no effect is a hint, unless it is, or was meant to be, a restriction. */
export function unknownKey(field: Field): FileProblem {
  const { key, value } = field;
  const meant = keyOf(key) ? undefined : intendedKey(key);
  if (meant) {
    const severity = restricts(keyOf(meant)) ? "error" : "hint";
    return { ...problemAt(field, severity, `unknown key. Did you mean ${meant}?`), fix: { from: key, to: meant } };
  }
  return isRestriction(key, value)
    ? problemAt(field, "error", UNENFORCEABLE)
    : problemAt(field, "hint", "this key has no effect here.");
}

function isRestriction(key: string, value: unknown): boolean {
  if (/^(allow|can|may|network)([A-Z_-]|$)/.test(key)) return asFlag(value) !== true && value !== null;
  if (/^allow/i.test(key) && confines(key)) return asFlag(value) !== true;
  // As in `bash: false`, which has slipped out of a map of tools.
  const said = typeof value === "string" ? value.replace(/\n.*/s, "").toLowerCase() : "";
  if (said === "deny" || (/^(false|ask)$/.test(said) && namesOwnTool(key.split(" ")))) return true;
  if (isEmpty(value) || (asFlag(value) === false && value !== "0")) return false;
  if (isForeign(key)) return false;
  if (/^read[ _-]?only$/.test(said) || (/tool/i.test(key) && namesOwnTool(value))) return true;
  if (isMap(value) && Object.keys(value).some(confines)) return true;
  if (/^(runner|cli|machine)$/i.test(key)) {
    const runner = isMap(value) ? value.type : value;
    return !(typeof runner === "string" && /^(pi|native|local)$/i.test(runner));
  }
  return confines(key);
}

function namesOwnTool(value: unknown): boolean {
  const names = isMap(value) ? Object.keys(value) : [value].flat().filter((item) => typeof item === "string");
  return names.flatMap((name) => name.split(",")).some((name) => OWN_TOOLS.includes(toPiToolName(name.trim())));
}
