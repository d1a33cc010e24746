import { expect, test } from "vitest";
import { parseDefinition } from "../../src/agents/parse.ts";

const read = (body, keys = "") =>
  parseDefinition(`---\ndescription: d\n${keys}---\n${body}`, { source: "user", file: "/chains/ship.chain.md" });
const errors = ({ problems }) => problems.filter(({ severity }) => severity === "error");

test("each heading is a step, with its options and its task", () => {
  const workflow = read(
    "Notes.\n\n## scout\nmodel: acme/small:low\nmax_turns: 5\ntimeoutMs: 2m\n\nFind {task}\n\n### Detail\nMore.\n\n" +
      "## code reviewer\nparallel: true\ncwd: web\n\nReview {task}\n## planner\npause: yes\nmaxCost: 0.5\n\n{previous}\n",
  );
  expect(workflow).toMatchObject({
    kind: "workflow",
    name: "ship",
    runnable: true,
    problems: [],
    stepLines: [6, 16, 21],
  });
  const plain = { parallel: false, pause: false };
  expect(workflow.steps).toEqual([
    {
      ...plain,
      agent: "scout",
      model: "acme/small:low",
      maxTurns: 5,
      timeoutMs: 120_000,
      task: "Find {task}\n\n### Detail\nMore.",
    },
    { ...plain, agent: "code reviewer", parallel: true, cwd: "web", task: "Review {task}" },
    { ...plain, agent: "planner", pause: true, maxCost: 0.5, task: "{previous}" },
  ]);
});

test("a heading in a fenced block is part of the task", () => {
  const task = "Report as:\n````md\n```\n## Goal\n```\n## Plan\n````\n~~~\n## Risks\n~~~";
  expect(read(`## scout\n\n${task}\n## planner\n`).steps).toMatchObject([
    { agent: "scout", task },
    { agent: "planner", task: "{task}\n\n{previous}" },
  ]);
});

test.each([
  ["## scout\n\nmaxTurns: 3\n\nGo", { maxTurns: 3, task: "Go" }],
  ["## scout\nMaxTurns: 3\nGo", { maxTurns: 3, task: "Go" }],
  ["## scout\nReview: {task}", { task: "Review: {task}" }],
  ["## scout\nNote: be brief", { task: "Note: be brief" }],
  ["## scout\n\nModel: the user's account\nand more", { task: "Model: the user's account\nand more" }],
  ["##  `scout`  ##\r\nmodel: 'small' # cheap\r\n\r\nGo\r\n", { agent: "scout", model: "small", task: "Go" }],
  ["## scout", { task: "{task}" }],
])("%j", (body, step) => {
  expect(read(body)).toMatchObject({ runnable: true, steps: [step] });
});

test("other packages' hand-overs become the reply of the step before", () => {
  const workflow = read(
    "## scout\nas: found\noutput: context.md\n\n{task}\n## planner\nphase: Plan\n\nFrom {outputs.found}\n" +
      "## worker\nreads: plan.md\nprogress: true\n\nDo it\n",
  );
  expect(workflow.runnable).toBe(true);
  expect(workflow.steps.map(({ task }) => task)).toEqual(["{task}", "From {previous}", "Do it\n\n{previous}"]);
});

test.each([
  ["## scout\n\nOne\n{previous}", "{previous}", 7],
  ["## scout\n\n{task}\n## scout\nparallel: true\n\n{previous}", "{previous}", 10],
  ["## scout\n\nWrite to {chain_dir}", "{chain_dir}", 6],
  ["## scout\nmaxTurns: many\n\nGo", "maxTurns", 5],
  ["## scout\ntools: read\n\nGo", "tools", 5],
  ["## scout\npuase: true\n\nGo", "Did you mean pause", 5],
  ["## scout\n\n```\ncode\n## planner\n", "fence", 6],
  ["##\n\nGo", "agent", 4],
  ["Only prose.", "no step", 3],
  ["## scout\n".repeat(65), "limit is 64", 68],
])("a mistake is named on its line: %#", (body, named, line) => {
  expect(errors(read(body))).toMatchObject([{ message: expect.stringContaining(named), line }]);
});

test("the limit on steps is not one too low", () => {
  expect(read("## scout\n".repeat(64)).runnable).toBe(true);
});

test("a budget for the whole file is refused, since it would not hold", () => {
  expect(errors(read("## scout\n", "maxCost: 1\n"))).toMatchObject([{ line: 3 }]);
});

test("a misspelt placeholder gets a fix", () => {
  expect(read("## scout\n\nFind {Task} in {braces}").problems).toMatchObject([
    { severity: "warning", line: 6, fix: { from: "{Task}", to: "{task}" } },
  ]);
});

test("a step's number is no part of its agent, and a phrase with a colon is its task", () => {
  expect(read("## Step 1: scout\nfocus: the auth module\n## 2. `planner`\n{previous}").steps).toMatchObject([
    { agent: "scout", task: "focus: the auth module" },
    { agent: "planner", task: "{previous}" },
  ]);
});
