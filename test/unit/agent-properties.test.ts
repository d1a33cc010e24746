import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDefinition } from "../../src/agents/parse.ts";
import { OWN_TOOLS } from "../../src/agents/tool-names.ts";
import { copyText, faultOfName, formatAgent } from "../../src/agents/write.ts";
import { isDenied } from "../../src/policy/abilities.ts";

const origin = { source: "user", file: "/agents/a.md" };
const read = (text) => parseDefinition(text, origin);
const seeded = (numRuns) => ({ seed: 20_270_102, numRuns });

const awkward = fc.constantFrom(
  ..."\n|\n---\n|: | #|\"|'|null|true|007|- |tools: bash|\t|{|[|*|&|>|\\|\u2028|\u0085".split("|"),
  "|",
);
const prose = fc
  .array(fc.oneof(awkward, fc.string({ unit: "grapheme", maxLength: 6 })), { minLength: 1, maxLength: 8 })
  .map((parts) => parts.join("").trim())
  .filter((text) => text !== "" && !text.includes("\ufffd"));
const name = prose.map((text) => text.normalize()).filter((text) => !faultOfName(text));
const newAgent = fc.record(
  {
    name,
    description: prose,
    instructions: prose.map((text) => `# Role\n${text}`),
    tools: fc.subarray([...OWN_TOOLS.filter((tool) => tool !== "task"), "web_search", "mcp__db__*"]),
    model: fc.constantFrom("acme/small:high", "4.10", "true", "@acme/a#b"),
  },
  { requiredKeys: ["name", "description", "instructions"] },
);

test("what is written is read back as the same agent", () => {
  const property = fc.property(newAgent, ({ instructions, ...wanted }) => {
    const agent = read(formatAgent({ ...wanted, instructions }));
    const { name, description, prompt, tools, model, problems, allowSubagents } = agent;
    const expected = { ...wanted, prompt: instructions, problems: [], allowSubagents: false };
    expect({ name, description, prompt, tools, model, problems, allowSubagents }).toEqual(expected);
  });
  fc.assert(property, seeded(1000));
});

test("a copy differs only in name, even out of a .claude folder", () => {
  const property = fc.property(newAgent, name, fc.boolean(), (wanted, other, claude) => {
    const text = formatAgent(wanted);
    const original = parseDefinition(text, { ...origin, claude });
    expect(read(copyText(text, original, other, origin))).toEqual({
      ...original,
      name: other,
      hash: expect.any(String),
    });
  });
  fc.assert(property, seeded(300));
});

const RESTRICTIONS = [
  "tools: read, grep",
  "tools: [Read, Grep, Glob]",
  "tools:\n  - read\n  - grep",
  "tools:\n  write: false\n  bash: false",
  "tools: none",
  "tools: Read, Bash(git *)",
  "disallowedTools: Write, Bash",
  "readonly: true",
  "permissionMode: plan",
  "permission:\n  edit: deny\n  bash: deny",
];
const NEIGHBOURS = ["description: Finds\n<example>\nuser: hi\n", "description: d\ncolor: red\n"];

function toolsOf(agent) {
  if (!agent?.runnable) return [];
  return OWN_TOOLS.filter(
    (tool) =>
      (tool === "task" ? agent.allowSubagents : (agent.tools?.includes(tool) ?? true)) && !isDenied(agent, tool),
  );
}

/** Slips of the hand and of the editor. Deleting a line or making it a comment is no slip: it says something else. */
function* manglings(keys) {
  for (let at = 0; at <= keys.length; at++) {
    const [before, after] = [keys.slice(0, at), keys.slice(at)];
    yield before + after.slice(1);
    yield before + after.slice(1, 2) + after.slice(0, 1) + after.slice(2);
    yield before + after.slice(0, 1).toUpperCase() + after.slice(1);
    for (const typed of " \t:,-x\"'[]{}>|&!=.\u00a0\u200b\ufeff\0") {
      yield before + typed + after;
      yield before + typed + after.slice(1);
    }
    if (/\W$/.test(before)) yield `${before}\n${after}`;
    if (/(^|\n)$/.test(before)) yield `${before}---\n${after}`;
  }
}

test("no slip in a restriction gains a tool", () => {
  const gains = [];
  for (const above of NEIGHBOURS) {
    for (const keys of RESTRICTIONS) {
      const file = (middle) => `---\n${above}${middle}\n---\nDo it.\n`;
      const granted = keys.includes("(") ? ["read"] : toolsOf(read(file(keys)));
      for (const mangled of manglings(keys)) {
        if (toolsOf(read(file(mangled))).some((tool) => !granted.includes(tool))) gains.push(above + mangled);
      }
    }
  }
  expect(gains).toEqual([]);
});

test("a file cut short or cut into gains no tool, and nothing makes the reader throw", () => {
  const file = "---\nname: a\ndescription: d\ntools: read\n---\nDo it.\n";
  for (let at = 0; at <= file.length; at++) {
    for (const text of [file.slice(0, at), file.slice(at)])
      expect(["read", undefined]).toContain(toolsOf(read(text)).join() || undefined);
  }
  const property = fc.property(fc.nat(file.length), prose, fc.boolean(), (at, noise, isWorkflow) => {
    const text = file.slice(0, at) + noise + file.slice(at);
    const definition = parseDefinition(text, { ...origin, file: isWorkflow ? "/a.chain.md" : "/a.md" });
    for (const { line } of definition?.problems ?? []) expect(line).toBeLessThanOrEqual(text.split(/[\r\n]/).length);
  });
  fc.assert(property, seeded(1000));
});
