// What the scripted model says about the sample project. It knows each agent by its prompt, and reads no task.
import { callTool, type ModelRequest, type Reply, type Script } from "../../test/support/scripted-model.ts";
import { BUG } from "./sample.ts";

const AT = `${BUG.path}:${BUG.line}`;

const SCOUT = `## Files Retrieved
- \`src/cart.js:7-15\` - adds up the goods, then discount and shipping.
- \`src/discounts.js:1-9\` - the codes and how one is applied.

## Key Code
\`src/cart.js:12\`
\`\`\`js
const goods = applyDiscount(subtotal(items), code);
\`\`\`

## Architecture
\`total\` sums the items in cents, hands the sum to \`applyDiscount\`, and adds shipping below a threshold.

## Start Here
\`src/cart.js:11\`, since every price passes through \`total\`.`;

const PLAN = `## Goal
A discount code takes its percentage off the goods.

## Plan
1. In \`applyDiscount\` at \`${AT}\`, divide the percentage by 100.
2. Run \`npm test\`.

## Files to Modify
- \`${BUG.path}\` - the formula.

## Risks
A smaller total can fall below the threshold for free shipping.`;

const FINDING = `- \`${AT}\` - \`percent\` is a whole number, so a 10% code multiplies the price by -9. Divide it by 100.
  \`${BUG.wrong}\``;

const review = (broken: boolean) => `## Files Reviewed
- \`${BUG.path}:1-9\`

## Critical (must fix)
${broken ? FINDING : "None."}

## Warnings (should fix)
None.

## Suggestions (consider)
None.

## Summary
${broken ? "Codes now work in any letter case, but every discounted total is negative." : "The discount is right."}`;

const handOver = (changed: boolean) => `## Completed
${changed ? "The percentage is divided by 100 again. I ran no tests." : "The discount was already right, so I changed nothing."}

## Files Changed
${changed ? `- \`${AT}\` - the formula.` : "None."}

## Key Symbols
\`applyDiscount\``;

const UNSCRIPTED =
  "This is a scripted model, which has lines only for the built-in agents and the sample project. " +
  "Log in to pi and run `npm start` again to use a real one.";

function answer({ system, tools, turn, toolResults, lastUser }: ModelRequest): Reply {
  const role = /You are the (scout|planner|reviewer|worker|TODO hunter)\b/.exec(system)?.[1];
  const result = toolResults.join("\n");
  const broken = result.includes(BUG.wrong);
  if (!role && tools.includes("task")) {
    const agent = /scout|planner|reviewer|worker/.exec(lastUser)?.[0] ?? "scout";
    return result ? `The ${agent} has reported.` : callTool("task", { agent, task: lastUser });
  }
  if (!role) return UNSCRIPTED;
  if (toolResults.length === 0) {
    const paths = role === "scout" || role === "TODO hunter" ? ["src/cart.js", BUG.path] : [BUG.path];
    return {
      thinking: "I will read the code first.",
      toolCalls: paths.map((path) => ({ name: "read", args: { path } })),
    };
  }
  if (role === "scout") return SCOUT;
  if (role === "planner") return PLAN;
  if (role === "reviewer") return review(broken);
  if (role === "TODO hunter") return "- `src/cart.js:13` - charge nothing for an empty cart.";
  if (!broken) return handOver(turn > 1 && !result.includes(BUG.right));
  return callTool("edit", { path: BUG.path, edits: [{ oldText: BUG.wrong, newText: BUG.right }] });
}

/** Sends text a word at a time, `paceMs` apart. */
export const demoScript =
  (paceMs = 0): Script =>
  (request) => {
    const reply = answer(request);
    return typeof reply === "string" ? { chunks: reply.split(/(?<= )/), paceMs } : reply;
  };
