import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import type { Script } from "../support/scripted-model.ts";
import { AGENT, inRounds, settle } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";

const END = "That is all.";

/** A thousand characters of a typical report. */
const section = (index: number) =>
  `## Part ${index}\n\n- \`src/cart.js:12\` takes **the discount** off first.\n- Shipping comes next.\n\n\`\`\`js\nconst goods = subtotal(items);\n\`\`\`\n\n`
    .padEnd(998, "The total is the goods and the shipping. ")
    .concat("\n\n");

const reply =
  (kilobytes: number): Script =>
  () => ({ chunks: [...Array.from({ length: kilobytes }, (_, index) => section(index)), END], paceMs: 5 });

const toolCalls =
  (count: number): Script =>
  ({ turn }) =>
    turn < count / 10 ? { toolCalls: Array(10).fill({ name: "read", args: { path: "src/cart.js" } }) } : END;

test.each([
  { small: "a 100 kB reply", large: "a 1 MB reply", of: reply },
  { small: "100 tool calls", large: "1,000 tool calls", of: toolCalls },
])("panel work for $large", async ({ small, large, of }) => {
  const { editor, script } = await openBench();
  script(() => END);
  await editor.execute("subagent.run", { agent: AGENT, task: "Open the panel." });
  const panel = await editor.webview(".card");
  // In a browser the panel shares the workbench's thread, and has no session of its own.
  const context = editor.page.context();
  const session = await context.newCDPSession(panel).catch(() => context.newCDPSession(editor.page));
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const workMs = async () =>
    1000 * (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration")!.value;

  const [tenth = [], whole = []] = await inRounds([100, 1000], 3, async (size) => {
    script(of(size));
    const before = await workMs();
    const { results } = await editor.execute("subagent.run", { agent: AGENT, task: "Report.", maxTurns: 0 });
    expect(results[0].error ?? results[0].status).toBe("ok");
    await settle();
    const work = (await workMs()) - before;
    await panel.getByText(END).last().waitFor({ state: "attached" });
    return work;
  });

  const must = 12 * record(`Panel work for ${small}`, tenth);
  record(`Panel work for ${large}`, whole, { must });
});
