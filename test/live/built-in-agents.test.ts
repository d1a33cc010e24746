// npm run test:live. Spends money: it runs the built-in agents on the sample project with the user's own pi login.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { hasLogin, userEnvironment } from "../../scripts/demo/login.ts";
import { BUG, createSample } from "../../scripts/demo/sample.ts";
import { ROOT } from "../../scripts/paths.ts";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";

const sample = createSample();
let editor: Editor;
let scoutReport = "";

beforeAll(async () => {
  const env = userEnvironment();
  if (!(await hasLogin(env))) throw new Error("pi has no login. Start pi, enter /login, and run this again.");
  // The user's own agents often shadow the built-in ones, and a copy in the project wins over both.
  cpSync(join(ROOT, "agents"), sample.path(".pi/agents"), { recursive: true });
  sample.write({ ".git/info/exclude": ".pi/agents\n" });
  const settings = { "subagent.confirmProjectAgents": "allow" };
  editor = await openEditor({ folder: sample.dir, home: { ...createPiHome(), env }, settings });
});
afterAll(() => editor?.close());

/** Runs a built-in agent, and checks that its report has these sections in order. */
async function run(agent: string, task: string, sections: string[]) {
  const dispatch = { agent, task, maxTurns: 25 };
  const { results } = await editor.evaluate(async ({ api }, request) => (await api()).run(request), dispatch);
  const result = results[0]!;
  console.log(
    `${agent} on ${result.model}: ${result.usage.turns} turns, cost ${result.usage.cost ?? "unknown"}\n${result.output}`,
  );
  expect(result.error).toBeUndefined();
  expect(result.status).toBe("ok");
  expect(result.output).toMatch(new RegExp(sections.map((section) => `^#+ ${section}`).join("[^]*"), "mi"));
  return result;
}

test("the scout points at the code", async () => {
  const sections = ["Files Retrieved", "Key Code", "Architecture", "Start Here"];
  const { output, references, changes } = await run("scout", "How is an order's total worked out?", sections);
  scoutReport = output;
  expect(references).toContainEqual(expect.objectContaining({ path: "src/cart.js", line: expect.any(Number) }));
  expect(changes).toEqual([]);
});

test("the planner names the file to change", async () => {
  const task = `Plan a fix: discount codes give a wrong total.\n\nThe scout's report:\n\n${scoutReport}`;
  const { references, changes } = await run("planner", task, ["Goal", "Plan", "Files to Modify", "Risks"]);
  expect(references).toContainEqual(expect.objectContaining({ path: BUG.path }));
  expect(changes).toEqual([]);
});

test("the reviewer finds the bug at its line", async () => {
  const sections = ["Files Reviewed", "Critical", "Warnings", "Suggestions", "Summary"];
  const { findings } = await run("reviewer", "Review the uncommitted changes.", sections);
  expect(findings).toContainEqual(expect.objectContaining({ path: BUG.path, line: BUG.line }));
});

test("the worker makes the tests pass", async () => {
  const sections = ["Completed", "Files Changed", "Key Symbols"];
  const { changes } = await run("worker", "Discount codes give a wrong total. Fix that.", sections);
  expect(changes).toContain(BUG.path);
  await execa(process.execPath, ["--test"], { cwd: sample.dir });
});
