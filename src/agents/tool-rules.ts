import { isDenied } from "../policy/abilities.ts";
import { matchesTool, TASK_TOOL } from "../protocol/tools.ts";
import type { FileProblem } from "./definition.ts";
import { misspelt } from "./nearest.ts";
import { remembered } from "./remembered.ts";
import { type Readers, UNENFORCEABLE } from "./shared-keys.ts";
import { OWN_TOOLS, toPiToolName } from "./tool-names.ts";
import { asFlag, BadValue, choice, type Field, flag, isEmpty, isMap, list, problemAt } from "./values.ts";

/** Everything that a file says about tools. Rules only ever narrow one another. */
export interface ToolRules {
  allowed?: string[];
  denied: string[];
  readOnly: boolean;
  mayCall?: string[];
  /** Limits on how a tool is used. None can be enforced, so each is an error unless the agent lacks that tool. */
  limited: { tool: string; problem: FileProblem }[];
  problems: FileProblem[];
}

export const EVERYTHING = /^(\*|all|all tools|inherit|default|true)$/i;
const PI_BUILT_INS = ["read", "grep", "find", "ls", "bash", "edit", "write"];
/** What a permission may be about, besides a tool. */
const SURFACES = /^(external_?director(y|ies)|paths?|files?|filesystem|net(work)?|special|default)$/i;

export const TOOL_READERS: Readers<ToolRules> = {
  tools(field, rules) {
    const { value } = field;
    if (isMap(value) && !isEmpty(value)) return readToolMap(field, value, rules);
    const entries = isEmpty(value) ? [] : list(value).flatMap(splitAtSpaces);
    if (entries.length === 0) {
      throw new BadValue('this is empty, which could mean all tools or none. List them, or write "none".');
    }
    if (entries.every((entry) => asFlag(entry) === false)) return allow(rules, []);
    if (entries.some((entry) => asFlag(entry) === false)) throw new BadValue('"none" cannot stand beside a tool.');
    const wanted = entries.filter((entry) => !/^[!-]\w/.test(entry));
    for (const entry of entries) if (/^[!-]\w/.test(entry)) deny(field, rules, entry.slice(1));
    if (wanted.length === 0) throw new BadValue("this only takes tools away. Name them in excludeTools.");
    if (wanted.every((entry) => EVERYTHING.test(entry))) return;
    allow(
      rules,
      wanted.flatMap((entry) => (EVERYTHING.test(entry) ? PI_BUILT_INS : allowedBy(field, rules, entry))),
    );
  },
  excludeTools: (field, rules) => denyAll(field, rules, field.value),
  readOnly({ value }, rules) {
    if (flag(value)) rules.readOnly = true;
  },
  permissionMode(field, rules) {
    const open = [
      "default",
      "acceptEdits",
      "auto",
      "dontAsk",
      "bypassPermissions",
      "never_confirm",
      "danger-full-access",
    ];
    if (!open.includes(choice(field.value, ["plan", "read-only", ...open]))) rules.readOnly = true;
    else rules.problems.push(problemAt(field, "hint", "pi does not ask before it uses a tool."));
  },
  permission(field, rules) {
    if (isEmpty(field.value)) return;
    const map = isMap(field.value) ? field.value : { "*": field.value };
    const granted = Object.keys(map).filter((name) => verdictOf(map[name]) === "allow");
    for (const [name, value] of Object.entries(map)) {
      const verdict = verdictOf(value);
      if (verdict === "allow" || /^(allow|doom_loop)$/.test(name) || (name === "ask" && isEmpty(value))) continue;
      const problem = problemAt(field, "error", `${name}: ${UNENFORCEABLE}`, name);
      if (name === "deny") denyAll(field, rules, value);
      else if (name === "ask" || SURFACES.test(name)) rules.problems.push(problem);
      else if (verdict === "limited") {
        for (const tool of covered(name, granted)) rules.limited.push({ tool, problem });
      } else if (name === "*")
        allow(
          rules,
          granted.flatMap((entry) => allowedBy(field, rules, entry)),
        );
      else for (const tool of covered(name, granted)) deny(field, rules, tool);
    }
  },
};

/** In opencode's maps, `edit` stands for every way to change a file. */
function covered(name: string, granted: readonly string[]): string[] {
  if (/^mcp$/i.test(name)) return ["mcp", "mcp__*"];
  const tool = toPiToolName(name);
  return tool === "edit" && !granted.map(toPiToolName).includes("write") ? ["edit", "write"] : [tool];
}

function verdictOf(value: unknown): "allow" | "deny" | "limited" {
  const of = (word: unknown): ReturnType<typeof verdictOf> => {
    if (typeof word === "string" && /^(allow|deny)$/i.test(word)) return /^allow$/i.test(word) ? "allow" : "deny";
    const said = asFlag(word);
    return said === undefined ? "limited" : said ? "allow" : "deny";
  };
  if (!isMap(value)) return of(value);
  const verdicts = Object.values(value).map(of);
  if (verdicts.every((verdict) => verdict === "allow") && "*" in value) return "allow";
  return verdicts.every((verdict) => verdict === "deny") && "*" in value ? "deny" : "limited";
}

/** A map that only switches tools off leaves the others on. One that switches any on is an allowlist. */
function readToolMap(field: Field, map: Record<string, unknown>, rules: ToolRules): void {
  const names = Object.keys(map);
  const unclear = names.find((name) => verdictOf(map[name]) === "limited");
  if (unclear !== undefined) throw new BadValue(`${unclear} must be true or false.`);
  const granted = names.filter((name) => verdictOf(map[name]) === "allow");
  const refused = names.filter((name) => verdictOf(map[name]) === "deny");
  for (const name of refused) {
    if (name !== "*") for (const tool of covered(name, granted)) deny(field, rules, tool);
  }
  if (granted.includes("*") || (granted.length === 0 && !refused.includes("*"))) return;
  allow(
    rules,
    granted.flatMap((entry) => allowedBy(field, rules, entry)),
  );
}

const WORD = /(?:\([^()]*\)|\S)+/g;

/** `Read Grep` is two tools, but `all except bash` must not become three. */
const splitAtSpaces = remembered((entry): readonly string[] => {
  const words = (entry.match(WORD) ?? []).filter((word) => word !== "and");
  const isTool = (word: string): boolean => OWN_TOOLS.includes(toPiToolName(word)) || /\w[_(/]|[a-z][A-Z]/.test(word);
  return words.every(isTool) ? words : [entry];
});

/** `Bash(git *)` is a tool with a pattern. One that allows everything is the tool itself. */
const parseEntry = remembered((entry): { tool: string; pattern?: string } | undefined => {
  const [, name, pattern] = /^([\p{L}\p{N}_*@.~/][\p{L}\p{N}_*@.~/:-]*)\s*(?:\((.*)\))?$/su.exec(entry) ?? [];
  if (name === undefined) return undefined;
  return {
    tool: toPiToolName(name),
    pattern: /^\s*(\*+|\*:\*|\*\*\/\*)\s*$/.test(pattern ?? "*") ? undefined : pattern,
  };
});

function allowedBy(field: Field, rules: ToolRules, entry: string): string[] {
  const parsed = parseEntry(entry);
  if (parsed?.tool === TASK_TOOL && parsed.pattern !== undefined) narrowCalls(rules, list(parsed.pattern));
  else if (!parsed || parsed.pattern !== undefined) {
    const message = parsed
      ? `${entry}: ${UNENFORCEABLE}`
      : `"${entry}" is not a tool's name. Put commas between names.`;
    rules.problems.push(problemAt(field, "error", message, entry));
    return [];
  }
  suggestTool(field, rules, parsed.tool, "warning");
  return [parsed.tool];
}

function suggestTool(field: Field, rules: ToolRules, tool: string, severity: "error" | "warning"): void {
  // Several pi extensions have a tool named `ask`.
  if (
    OWN_TOOLS.includes(tool) ||
    tool === "ask" ||
    tool.length < 3 ||
    OWN_TOOLS.some((name) => matchesTool(tool, name))
  )
    return;
  const meant = misspelt(tool, [...OWN_TOOLS.filter((name) => name.length > 3), "glob"]);
  if (!meant) return;
  const fix = { from: tool, to: toPiToolName(meant) };
  rules.problems.push({ ...problemAt(field, severity, `unknown tool ${tool}. Did you mean ${fix.to}?`, tool), fix });
}

function allow(rules: ToolRules, tools: readonly string[]): void {
  const { allowed } = rules;
  rules.allowed = [...new Set(allowed ? allowed.filter((tool) => tools.includes(tool)) : tools)];
}

export function narrowCalls(rules: ToolRules, names: readonly string[]): void {
  rules.mayCall = rules.mayCall?.filter((name) => names.includes(name)) ?? [...names];
}

function denyAll(field: Field, rules: ToolRules, value: unknown): void {
  if (isEmpty(value) || asFlag(value) === false) return;
  const words = list(list(value).flatMap((entry) => entry.match(WORD) ?? []));
  for (const [index, word] of words.entries()) {
    deny(field, rules, word);
    // A stray space or comma may have cut a name in two.
    const halves = words.slice(index, index + 2);
    const joined = misspelt(halves.join(""), OWN_TOOLS);
    if (joined && halves.length === 2 && !halves.some((half) => OWN_TOOLS.includes(toPiToolName(half)))) {
      throw new BadValue(`unknown tools ${halves.join(", ")}. Did you mean ${joined}?`);
    }
  }
}

function deny(field: Field, rules: ToolRules, entry: string): void {
  const parsed = parseEntry(EVERYTHING.test(entry) ? "*" : entry);
  if (!parsed) throw new BadValue(`"${entry}" is not a tool's name.`);
  const { tool, pattern } = parsed;
  const problem = problemAt(field, "error", `${entry}: ${UNENFORCEABLE}`, entry);
  if (pattern !== undefined) rules.limited.push({ tool, problem });
  else if (tool.startsWith("ext:")) rules.problems.push(problem);
  else rules.denied.push(tool, ...(tool.includes("/") ? [toPiToolName(`mcp:${tool}`)] : []));
  // A misspelt denial would leave the tool in place.
  suggestTool(field, rules, tool, "error");
}

/** What is left when all the rules have had their say. */
export function applyToolRules(
  rules: ToolRules,
  mayDelegate: boolean,
): { tools?: string[]; excludeTools: string[]; allowSubagents: boolean; problems: FileProblem[] } {
  const denied = new Set(rules.denied);
  if (rules.denied.some((pattern) => matchesTool(pattern, "bash")) && !rules.allowed?.includes("powershell"))
    denied.add("powershell");
  const excludeTools = [...denied];
  const survives = (tool: string): boolean =>
    !isDenied({ excludeTools, readOnly: rules.readOnly, allowSubagents: mayDelegate }, tool) &&
    (tool !== TASK_TOOL || mayDelegate);
  const tools = rules.allowed?.filter(survives);
  const has = (tool: string): boolean =>
    tools && tool !== TASK_TOOL
      ? tools.some((listed) => matchesTool(tool, listed) || matchesTool(listed, tool))
      : tool.includes("*") || survives(tool);
  const problems = new Set(rules.limited.filter(({ tool }) => has(tool)).map(({ problem }) => problem));
  return { tools, excludeTools, allowSubagents: survives(TASK_TOOL), problems: [...problems] };
}
