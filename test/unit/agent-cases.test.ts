import { describe, expect, test } from "vitest";
import { parseDefinition } from "../../src/agents/parse.ts";
import published from "../cases/agents.json";

function check({ file, text, expect: expected }) {
  const agent = parseDefinition(text, { source: "user", file: `/agents/${file}` });
  const { ignored, problemNames, line, runnable = true, ...meanings } = expected;
  if (ignored) return expect(agent).toBeUndefined();
  expect(agent.runnable, JSON.stringify(agent.problems)).toBe(runnable);
  if (problemNames) {
    const problem = agent.problems.find(({ message }) => message.includes(problemNames));
    expect(problem, JSON.stringify(agent.problems)).toMatchObject(line ? { line } : {});
  }
  const read = { ...agent, ...agent.budgets };
  for (const [key, value] of Object.entries(meanings)) expect(read[key] ?? null, key).toEqual(value);
}

describe("the kinds of file found in public", () => {
  test.each(published.cases)("$why", check);
});

const withKeys = (keys) => `---\ndescription: d\n${keys}\n---\nDo the task.\n`;
const checkKeys = (keys, expected) => check({ file: "a.md", text: withKeys(keys), expect: expected });

describe("other spellings", () => {
  test.each([
    ["Tools: READ, Grep,", { tools: ["read", "grep"] }],
    ["tools:read", { tools: ["read"] }],
    ["tools：read，grep", { tools: ["read", "grep"] }],
    ['"tools" : "read", "grep"', { tools: ["read", "grep"] }],
    ["tools: [“read”, “grep”]", { tools: ["read", "grep"] }],
    ["tools:\n- read\n\n# and\n- grep", { tools: ["read", "grep"] }],
    ["tools:\n\t- read\n\t- grep", { tools: ["read", "grep"] }],
    ["tools: [\n  read,\n  grep,\n]", { tools: ["read", "grep"] }],
    ["tools: read,\n  grep # more", { tools: ["read", "grep"] }],
    ["allowed-tools: Read Grep WebFetch", { tools: ["read", "grep", "WebFetch"] }],
    [
      "tools: ['search', 'read/readFile', 'edit/editFiles', 'problems']",
      { tools: ["grep", "read", "edit", "diagnostics"] },
    ],
    [
      "tools: mcp:my-docs/get-item, mcp:web, mcp__c7__get-docs",
      { tools: ["mcp__my_docs__get_item", "mcp__web__*", "mcp__c7__get_docs"] },
    ],
    ["tools: ext:web/lookup, ext:web/bash", { tools: ["lookup", "ext:web/bash"] }],
    ["tools: *", { tools: null }],
    ['tools: "*, lookup"', { tools: ["read", "grep", "find", "ls", "bash", "edit", "write", "lookup"] }],
    ["tools: all, -bash", { tools: null, excludeTools: ["bash", "powershell"] }],
    ["tools: read, grep\ntools: grep, bash", { tools: ["grep"] }],
    ["tools:\n  write: false\n  edit: false", { tools: null, excludeTools: ["write", "edit"] }],
    ['tools:\n  "*": false\n  glob: true', { tools: ["find"] }],
    ["tools: read, edit, write\npermission:\n  edit: deny", { tools: ["read"] }],
    ['permission:\n  "*": deny\n  read: allow', { tools: ["read"] }],
    ['tools: read, bash\npermission:\n  bash:\n    "*": deny', { tools: ["read"] }],
    ["tools: read\npermission:\n  bash: ask", { tools: ["read"] }],
    ["tools: read, bash\npermissions:\n  deny: [Bash]", { tools: ["read"] }],
    ["tools: read\ndisallowedTools: Bash(rm *)", { tools: ["read"] }],
    ["tools: read, mcp__db__drop\nexcludeTools: mcp__db", { tools: ["read"] }],
    ["tools: read, git, web_search\nsandbox_mode: read-only", { tools: ["read", "git"] }],
    ["tools: read, Task", { tools: ["read"], allowSubagents: false }],
    ["allowSubagents: true\ntools: Agent(scout, planner)", { tools: ["task"], mayCall: ["scout", "planner"] }],
    ["allowSubagents: true\ndisallowedTools: Task", { allowSubagents: false }],
    ["spawning: false\nallowNestedSubagents: true", { allowSubagents: false }],
    ["allowSubagents: true\nmaxSubagentDepth: 1", { allowSubagents: false }],
    ["allowSubagents: yes\nagents: ['*']", { allowSubagents: true, mayCall: null }],
    ["allowedAgents:", { mayCall: [] }],
    [
      "context: fork\nsubagent: true\nno-session: true\nacceptanceRole: read-only",
      { description: "d", readOnly: false },
    ],
    ["infer: false", { modelMayCall: false }],
    ["extensions:", { extensions: false }],
    ["maxTurns: 0\nsteps: 9", { maxTurns: 9 }],
    ["maxTurns: 0", { maxTurns: 0 }],
    ["timeoutMs: 10m\ntimeout_seconds: 90", { timeoutMs: 90_000 }],
    ["timeoutMs: 600,000", { timeoutMs: 600_000 }],
    ["timeout: 300", { timeoutMs: 300_000 }],
    ["maxTokens: 1.5k", { maxTokens: 1500 }],
    ["maxCost: $0.50", { maxCost: 0.5 }],
    ["maxCost: 0,5", { maxCost: 0.5 }],
    ["thinking: off", { thinking: "off" }],
    ["thinking: high\neffort: low", { thinking: "low" }],
    ["model: [first, second]", { model: "first" }],
    ["provider: acme\nmodel: small:high", { model: "acme/small:high" }],
    ["name: 007", { name: "007" }],
    ["name: 代码 审查", { name: "代码 审查" }],
    ["skills: [a, b]\nisolation: Worktree", { skills: ["a", "b"], isolation: "worktree" }],
    ["hooks: {}\nsandbox: false\nargument-hint: [a] [b]\nmode: subagent\npermissionMode: acceptEdits", {}],
  ])("%j", checkKeys);
});

describe("what cannot be read safely names its cause, on its line", () => {
  test.each([
    ["tools: []", "tools", 3],
    ["tools: all except bash", "all except bash", 3],
    ["tools: none, bash", "none", 3],
    ["tools:\n  - Read\n  - Edit(docs/**)", "Edit(docs/**)", 5],
    ["tools: [read, grep", "tools", 3],
    ["tool: read", "Did you mean tools", 3],
    ["  tools: read", "not indented", 3],
    ["available_tools: [Read]", "available_tools", 3],
    ["tools:\n  write: false\nbash: false", "bash", 5],
    ["tools = read", "tools", 3],
    ["color: red\n  readonly: true", "readonly", 4],
    ["---\ntools: read", "below the ---", 4],
    ["excludeTools: bsah", "Did you mean bash", 3],
    ["disallowedTools: Bash(rm *)", "Bash(rm *)", 3],
    ["permission:\n  read: allow\n  bash: ask", "bash", 5],
    ['permission:\n  bash:\n    "git *": allow\n    "*": deny', "permission", 4],
    ["permission:\n  external_directory: deny", "external_directory", 4],
    ["permissionMode: paln", "permissionMode", 3],
    ["readonly: maybe", "readonly", 3],
    ["allowedPaths: [docs]", "allowedPaths", 3],
    ["allow_network: false", "allow_network", 3],
    ["access: read-only", "access", 3],
    ["constraints:\n  forbidden_paths: [.env]", "constraints", 3],
    ["sandbox: true", "sandbox", 3],
    ["toolBudget: {hard: 5}", "toolBudget", 3],
    ["extensions: [mcp]", "extensions", 3],
    ["exclude_extensions: notify", "exclude_extensions", 3],
    ["isolation: container", "isolation", 3],
    ["enable: false", "enable", 3],
    ["disabled: true", "disabled", 3],
    ["maxTurns: -1", "maxTurns", 3],
    ["maxTurns: 2.5", "maxTurns", 3],
    ["maxTokens: 100.000", "maxTokens", 3],
    ["maxCost: 1,500", "two ways", 3],
    ["maxCost: 0", "maxCost", 3],
    ["model: a\nmodel: b", "already given", 4],
  ])("%j", (keys, problemNames, line) => checkKeys(keys, { runnable: false, problemNames, line }));
});

describe("the frontmatter as a whole", () => {
  const example = 'Tunes. Examples:\nContext: it is slow\nuser: "help"\nassistant: "I will"';
  test.each([
    ["---\ndescription: d\n---\nReply so.\n\nsteps: a list\n\n---\n\nMore", { problems: [] }],
    ["---\ndescription: d\ntools: Read, Grep, and Glob\n---\n", { tools: ["read", "grep", "find"] }],
    ["---\ndescription: d\neffort: 8000\n---\n", { thinking: null, problemNames: "effort" }],
    ["---\ndescription: d\nallowSubagents: true\ncan_delegate: false\n---\n", { allowSubagents: false }],
    ["\n\n--- \ndescription: d\ntools: read\n---  ", { tools: ["read"], prompt: "" }],
    ["---\rdescription: d\rtools: read\r---\rDo it.", { tools: ["read"], prompt: "Do it." }],
    ["---\n  description: d\n  tools: read\n---\n", { description: "d", tools: ["read"] }],
    [`---\ndescription: ${example}\ntools: read\n---\n`, { description: example, tools: ["read"], problems: [] }],
    ["---\ndescription: Tunes.\n<example>\nSteps: measure, then tune\nModel: the one in use\n---\n", { problems: [] }],
    [
      "---\ndescription: Tunes.\n  It needs no\n  tools\n  at all, only\n  permission to read.\n---\n",
      { problems: [] },
    ],
    ["---\ndescription: >-\n  One\n  two\n---\n", { description: "One two" }],
    ["---\ndescription: |\n  Uses these\n  tools: many\n---\n", { description: "Uses these\ntools: many" }],
    ['---\ndescription: "Fast" fixer of #12 [now]\n---\n', { description: '"Fast" fixer of #12 [now]' }],
    ["---\ndescription: d\nflavour: mint\n---\n", { description: "d", problemNames: "flavour", line: 3 }],
    ["---\ndescription: d\n---\nOne\n\n---\n\nTools: many\n", { prompt: "One\n\n---\n\nTools: many" }],
    ["---\ndescription: d\ntools: read\n", { runnable: false, problemNames: "not closed", line: 1 }],
    ["# Title\n---\ndescription: d\n---\n", { runnable: false, problemNames: "must come first", line: 1 }],
    ["---\ndescription: caf\ufffd\n---\n", { problemNames: "UTF-8", line: 2 }],
    ["---\ndescription: d\ntools: [!!js/function 'function(){}']\n---\n", { runnable: false, problemNames: "YAML" }],
    ["", { ignored: true }],
  ])("%j", (text, expected) => check({ file: "a.md", text, expect: expected }));

  test("Copilot's suffix is no part of the name", () =>
    check({ file: "plan.agent.md", text: withKeys(""), expect: { name: "plan" } }));
  test("a README may show frontmatter", () =>
    check({ file: "README.md", text: "# Agents\n\n---\nname: example\n---\n", expect: { ignored: true } }));
});

test("skills that the agent has no tool to open are a warning", () => {
  checkKeys("tools: grep\nskills: knitting", { problemNames: "neither read nor bash", line: 4 });
  checkKeys("tools: grep, read\nskills: knitting", { problems: [] });
});
