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
