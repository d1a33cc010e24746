import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import { openEditor } from "../support/editor.ts";
import { tempDir, writeFiles } from "../support/files.ts";

const BODY = "Read the code that matters, and report on it with file names and line numbers.\n".repeat(40);
const KEYS = [
  "description: Finds things\ntools: read, grep, find\nmodel: acme/small",
  'description: Use for: slow queries. Examples:\n<example>\nuser: "it is slow"\n</example>\ntools: Read, Glob\ncolor: blue',
  'description: "Reviews"\nmode: subagent\ntools:\n  write: false\n  bash: false\ntemperature: 0.1',
  "description: Plans\ntools: ['search', 'problems']\nmax_turns: 20\nthinking: high",
];

function agents(from, to) {
  const indexes = Array.from({ length: to - from }, (_, index) => from + index);
  return Object.fromEntries(
    indexes.map((n) => [`team-${n % 5}/a${n}.md`, `---\nname: a${n}\n${KEYS[n % 4]}\n---\n${BODY}`]),
  );
}

test("listing agents in the editor", async () => {
  const folder = tempDir();
  const editor = await openEditor({ folder });
  const list = (runs) =>
    editor.evaluate(async ({ api }, count) => {
      const extension = await api();
      const samples = [];
      let runnable = 0;
      while (samples.length < count) {
        const started = performance.now();
        const listed = await extension.agents();
        samples.push(performance.now() - started);
        runnable = listed.filter((agent) => agent.runnable && agent.source === "user").length;
      }
      return { samples, runnable };
    }, runs);
  try {
    // The extension reads the user's agents soon after activation, so the files must come later to be cold.
    await list(1);
    await sleep(1000);
    const home = join(editor.home.agentDir, "agents");
    writeFiles(home, agents(0, 2000));
    await sleep(3000);
    const cold = await list(1);
    expect(cold.runnable).toBe(2000);
    record("list 2,000 agents, cold", cold.samples, { must: 500 });
    record("check 2,000 agents for changes", (await list(21)).samples, { must: 20 });

    writeFiles(editor.home.agentDir, { agents: null });
    writeFiles(home, agents(0, 40));
    await sleep(1000);
    record("check 40 agents for changes", (await list(101)).samples, { must: 1 });
  } finally {
    await editor.close();
  }
});
