import axe from "axe-core";
import type { Frame } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const CART = `export function total(items) {
  let sum = 0;
  for (let i = 0; i < items.length; i++) {
    sum += items[i].price;
  }
  return sum;
}
`;
const BUG = "for (let i = 0; i <= items.length; i++) {";

const ASKING_EXTENSION = `export default (pi) => pi.on("tool_result", async (event, { ui }) => {
  if (event.input.path !== "ask.txt") return;
  const answers = [await ui.select("Which shop?", ["north", "south"]), await ui.confirm("Sure?", "It is far."), await ui.input("Why?")];
  return { content: [{ type: "text", text: answers.join(" ") }] };
});`;

let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel(() => "Done.");
  const repo = createRepo({ "src/cart.js": CART, "ask.txt": "?" });
  repo.write({ "src/cart.js": CART.replace("i < items", "i <= items") });
  const files = {
    "extensions/asking.js": ASKING_EXTENSION,
    "agents/lead.md": "---\ndescription: Delegates\ntools: read\nallowSubagents: true\n---\nYou are the lead.",
  };
  editor = await openEditor({ folder: repo.dir, home: createPiHome(model, { files }) });
});

afterAll(async () => {
  await editor?.close();
  await model?.close();
});

const panelOf = (title: string) => editor.webview(`h1:has-text("${title}")`);
const button = (within, name: string) => within.getByRole("button", { name, exact: true });
const standing = (panel: Frame, text: string) => panel.getByRole("status").getByText(text).waitFor();
const card = (panel: Frame, agent: string) => panel.getByRole("region", { name: agent, exact: true });

/** Starts a dispatch as a keybinding would. */
async function start(request, title = request.task) {
  await editor.evaluate(({ vscode }, it) => void vscode.commands.executeCommand("subagent.run", it), request);
  return panelOf(title);
}

async function seriousFaults(panel: Frame) {
  await panel.evaluate(axe.source);
  const { violations } = await panel.evaluate(() => (window as any).axe.run({ resultTypes: ["violations"] }));
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

test("a review from the palette streams, and its finding leads to the line", async () => {
  const rest = Promise.withResolvers();
  const finding = `## Critical (must fix)\n- \`src/cart.js:3\` - reads past the last item.\n  \`${BUG}\`\n`;
  model.reset(
    inTurns(
      { thinking: "The diff comes first.", toolCalls: [{ name: "git", args: { command: "diff" } }] },
      callTool("read", { path: "src/cart.js", offset: 2, limit: 4 }),
      { chunks: ["## Files Reviewed\n- `src/cart.js` (lines 1-7)\n\n", rest.promise, finding] },
    ),
  );
  await editor.command("Subagent: Run Agent");
  await editor.pick("reviewer");
  await editor.answer("Review my change");

  const panel = await panelOf("Review my change");
  await panel.getByRole("heading", { name: "Files Reviewed" }).waitFor();
  await standing(panel, "Running");
  await editor.statusBar.getByText("reviewer").waitFor();
  rest.resolve(undefined);
  await standing(panel, "Done");
  expect(await panel.locator(".usage").innerText()).toContain("scripted/main · 3 turns · 300 in, 60 out, 0 cached · $");

  await button(panel, "Git").click();
  await panel.locator(".details", { hasText: `+  ${BUG}` }).waitFor();
  await panel.getByRole("link", { name: "src/cart.js:2-5" }).click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/cart.js", line: 2, endLine: 5 });

  const link = panel.getByRole("link", { name: "src/cart.js:3" });
  await link.hover();
  await panel.getByRole("tooltip").getByText(BUG).waitFor();
  await link.click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/cart.js", line: 3, endLine: 3 });
  await panel.getByRole("link", { name: "(lines 1-7)" }).click();
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 1, endLine: 7 });
  await button(card(panel, "Findings"), "src/cart.js:3").click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/cart.js", line: 3 });
});

test("a reload replays the run, links included", async () => {
  await editor.reload();
  const panel = await panelOf("Review my change");
  await button(panel, "Thinking").click();
  await panel.locator(".reply", { hasText: "The diff comes first." }).waitFor();
  await panel.getByRole("link", { name: "(lines 1-7)" }).click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/cart.js", line: 1, endLine: 7 });
});

test("axe finds nothing serious in any theme, and 300 px is wide enough", async () => {
  const panel = await panelOf("Review my change");
  await button(panel, "Git").click();
  await panel.frameElement().then((frame) => frame.evaluate(({ style }: HTMLElement) => (style.width = "300px")));
  await expect.poll(() => panel.evaluate(() => innerWidth)).toBe(300);
  expect(await panel.evaluate(() => document.body.scrollWidth - document.body.clientWidth)).toBe(0);
  for (const theme of ["high-contrast", "high-contrast-light", "dark", "light"] as const) {
    await editor.theme(theme);
    await panel.locator(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor();
    await editor.screenshot(`panel-${theme}`);
    expect(await seriousFaults(panel), theme).toEqual([]);
  }
  await panel.frameElement().then((frame) => frame.evaluate(({ style }: HTMLElement) => (style.width = "100%")));
});

test("the keyboard alone opens a tool call, follows a link and sends a follow-up", async () => {
  const panel = await panelOf("Review my change");
  const { keyboard } = editor.page;
  async function tabTo(target) {
    await editor.command("Subagent: Show Run");
    await expect.poll(() => panel.evaluate(() => document.hasFocus())).toBe(true);
    for (let presses = 0; presses < 40; presses++) {
      await keyboard.press("Tab");
      if (await target.evaluate((element) => element === document.activeElement)) return;
    }
    throw new Error(`Tab does not reach ${target}.`);
  }
  await tabTo(button(panel, "Read"));
  await keyboard.press("Space");
  await panel.locator(".details").last().getByText("let sum = 0").waitFor();
  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await expect.poll(() => editor.cursor()).toMatchObject({ line: 2, endLine: 5 });

  model.reset(({ lastUser }) => `You asked: ${lastUser}`);
  await tabTo(panel.getByRole("textbox", { name: "Follow up with reviewer" }));
  await keyboard.type("Anything else?\n");
  await panel.getByText("You asked: Anything else?").waitFor();
  await standing(panel, "Done");
});

test("markup in a task and a reply stays text, and Copy gives the source", async () => {
  const reply = '<img src=x onerror="document.title=1"> ![pic](http://127.0.0.1/a.png) [quit](command:noop) **bold**';
  model.reset(() => reply);
  const panel = await start({ agent: "scout", task: "<b>Markup</b>" });
  await standing(panel, "Done");
  expect(await panel.locator(".reply").innerText()).toBe(
    '<img src=x onerror="document.title=1"> [image: pic] quit bold',
  );
  expect(await panel.locator("main :is(img, b, a)").count()).toBe(0);
  await button(panel, "Copy Reply").click();
  await expect.poll(() => editor.evaluate(({ vscode }) => vscode.env.clipboard.readText())).toBe(reply);
});

test("the page follows the end until the reader scrolls, and is whole after being hidden", async () => {
  const [second, third] = [Promise.withResolvers(), Promise.withResolvers()];
  const paragraph = `A line.${" And so on.".repeat(60)}\n\n`;
  const part = (name: string) => [...Array(80).fill(paragraph), `End of ${name}.\n\n`];
  const chunks = [...part("one"), second.promise, ...part("two"), third.promise, ...part("three")];
  model.reset(() => ({ chunks, paceMs: 5 }));
  const panel = await start({ agent: "scout", task: "Scroll [away](command:noop)" });
  const reading = panel.getByText("A line.").nth(60);
  const position = () => reading.evaluate((element) => Math.round(element.getBoundingClientRect().top));
  await panel.getByText("End of one.").waitFor();
  await expect.poll(() => panel.evaluate(() => document.body.scrollHeight - scrollY - innerHeight)).toBeLessThan(2);

  await reading.evaluate((element) => {
    element.scrollIntoView({ block: "center" });
    return new Promise((done) => addEventListener("scroll", () => requestAnimationFrame(done)));
  });
  const before = await position();
  second.resolve(undefined);
  await panel.getByText("End of two.").waitFor();
  expect(await position()).toBe(before);

  await editor.execute("subagent.showRun");
  await editor.execute("workbench.action.files.newUntitledFile");
  await editor.page.locator("iframe.webview").waitFor({ state: "hidden" });
  third.resolve(undefined);
  await editor.statusBar.getByText("Done: Scroll").waitFor();
  expect(await editor.page.locator(".notification-list-item-message a").count()).toBe(0);
  await editor.notification("(command:noop)", "Show Run");
  await panel.getByText("End of three.").waitFor();
  expect(await panel.getByText("A line.").count()).toBe(240);
  expect(await position()).toBe(before);
  await editor.statusBar.getByText("Done: Scroll").waitFor({ state: "hidden" });
});

test("Cancel keeps the partial reply, and Continue goes on", async () => {
  model.reset(({ index }) => (index === 0 ? { text: "Half a thought", end: "stall" } : "The other half."));
  const panel = await start({ agent: "scout", task: "Take your time" });
  await panel.getByText("Half a thought").waitFor();
  await button(panel, "Cancel").click();
  await standing(panel, "Cancelled");
  expect(await model.requests[0].aborted).toBe(true);
  await button(panel, "Continue").click();
  await standing(panel, "Done");
  expect(await panel.locator(".reply").allInnerTexts()).toEqual(["Half a thought", "The other half."]);
});

test("a budget stop names its limit, Continue brings a fresh allowance, and Delete empties the panel", async () => {
  model.reset(inTurns(callTool("ls", {}), "So far.", "All of it."));
  const panel = await start({ agent: "scout", task: "Use two turns", maxTurns: 2 });
  await panel.getByText("Stopped at the limit of 2 turns").waitFor();
  await panel.getByRole("progressbar", { name: "Turns 2 / 2" }).waitFor();
  await button(panel, "Continue").click();
  await standing(panel, "Done");
  await panel.getByRole("progressbar", { name: "Turns 1 / 2" }).waitFor();
  await button(panel, "Delete Run").click();
  await editor.modal("Delete");
  await panel.getByText("No run to show").waitFor();
});

test("a provider's refusal says what happened, and its button leads to the login", async () => {
  model.reset(() => ({ status: 401, message: "This key has expired" }));
  const panel = await start({ agent: "scout", task: "Be refused" });
  await standing(panel, "Failed");
  expect(await panel.locator(".outcome").innerText()).toContain("This key has expired");
  await button(panel, "Log In to pi").click();
  await expect
    .poll(() => editor.evaluate(({ vscode }) => vscode.window.terminals.map(({ name }) => name)))
    .toEqual(["pi login"]);
  await editor.closeTerminal();
});

test("a workflow goes step by step: the plan is edited, and a failed step is retried", async () => {
  const fix = callTool("edit", { path: "src/cart.js", edits: [{ oldText: "i <= items", newText: "i < items" }] });
  const replies = ["It is in src/cart.js:3.", "1. Use <.", { status: 400, message: "Bad luck" }, fix, "Fixed it."];
  model.reset(({ index }) => replies[index]);
  await editor.command("Subagent: Run Workflow");
  await editor.pick(/^implement$/);
  await editor.answer("Fix the total");
  await editor.pick("Step by step");

  const panel = await panelOf("Fix the total");
  await editor.statusBar.getByText("planner waits for your go-ahead").waitFor();
  await button(card(panel, "planner"), "Continue").click();
  const plan = panel.getByRole("textbox", { name: "Hand-over to worker" });
  expect(await plan.inputValue()).toBe("1. Use <.");
  expect(model.requests).toHaveLength(2);
  expect(await panel.getByRole("textbox").count(), "a follow-up would not reach the hand-over").toBe(1);
  expect(await seriousFaults(panel)).toEqual([]);
  await editor.screenshot("panel-handover");
  await plan.fill("1. Use reduce.");
  await plan.press("Control+Enter");

  await card(panel, "worker").getByText("Bad luck").waitFor();
  await editor.screenshot("panel-failed-step");
  await button(panel, "Retry from This Step").click();
  expect(await plan.inputValue(), "the step pauses again, and keeps the edit").toBe("1. Use reduce.");
  await plan.press("Control+Enter");
  await panel.getByText("Fixed it.").waitFor();
  await standing(panel, "Done");
  await button(panel, "Edit").click();
  await panel.getByText("1 file changed").waitFor();
  expect(await seriousFaults(panel)).toEqual([]);
  expect(model.requests.slice(0, 4).map(({ firstUser }) => firstUser.trim().split("\n").at(-1))).toEqual([
    "Fix the total",
    "It is in src/cart.js:3.",
    "1. Use reduce.",
    "1. Use reduce.",
  ]);
});

test("a nested run's questions and a steer reach the right child", async () => {
  model.reset(({ system, turn, toolResults, lastUser }) => {
    if (system.includes("You are the lead")) {
      return turn === 0 ? callTool("task", { agent: "scout", task: "Find the shop" }) : `Steered: ${lastUser}`;
    }
    return turn === 0 ? callTool("read", { path: "ask.txt" }) : `Heard: ${toolResults[0]}`;
  });
  const panel = await start({ agent: "lead", task: "Delegate this" });
  const nested = card(card(panel, "lead"), "scout");
  await nested.getByText("scout asks: Which shop?").waitFor();
  await panel.getByRole("textbox", { name: "Steer lead" }).fill("Be brief");
  await button(panel, "Send").click();
  await panel.getByText("Waiting for the next turn: Be brief").waitFor();
  expect(await seriousFaults(panel)).toEqual([]);
  await editor.screenshot("panel-nested");
  await button(nested, "south").click();
  await button(nested, "Yes").click();
  await nested.getByRole("textbox").fill("cheaper");
  await button(nested, "Answer").click();
  await nested.getByText(/Heard: .*south true cheaper/).waitFor();
  await panel.getByText("Steered: Be brief").waitFor();
  expect(await panel.getByText("Waiting for the next turn").count()).toBe(0);
  await standing(panel, "Done");
});

test("a steer from the palette that comes too late can be sent as a follow-up", async () => {
  const rest = Promise.withResolvers();
  model.reset(inTurns({ chunks: ["Nearly. ", rest.promise, "There."] }, "Followed up."));
  const panel = await start({ agent: "scout", task: "End early" });
  await panel.getByText("Nearly.").waitFor();
  await editor.command("Subagent: Steer Run");
  await editor.quickInput.getByText("Steer scout").waitFor();
  rest.resolve(undefined);
  await standing(panel, "Done");
  await editor.answer("One more thing");
  await editor.notification("scout ended before", "Send as Follow-Up");
  await panel.getByText("Followed up.").waitFor();
  expect(model.requests.at(-1)?.lastUser).toBe("One more thing");
});

test("eight runs are folded but live, and one can be cancelled alone", async () => {
  const end = Promise.withResolvers();
  model.reset(({ firstUser }) => ({ chunks: [`Looking at ${firstUser}`, end.promise] }));
  const tasks = [1, 2, 3, 4, 5, 6, 7, 8].map((part) => ({ agent: "scout", task: `part ${part}` }));
  const panel = await start({ tasks, maxCost: 1 }, "part 1");
  await panel.getByText("Looking at part 2").waitFor();
  await panel.getByText("4 running, 4 queued").waitFor();
  expect(await panel.locator('.card [aria-expanded="false"]').count()).toBe(8);
  await button(panel, "Cancel scout").nth(1).click();
  await panel.getByText("4 running, 1 cancelled, 3 queued").waitFor();
  await editor.screenshot("panel-parallel");
  await button(panel, "Cancel All").click();
  await panel.getByText("8 cancelled").waitFor();
  end.resolve(undefined);
});

test("a reply too long for the page is cut, and opens whole in an editor", async () => {
  const reply = `${`${"word ".repeat(199)}end\n\n`.repeat(1500)}The last words.`;
  model.reset(() => reply);
  const panel = await start({ agent: "scout", task: "Say a lot" });
  await standing(panel, "Done");
  await panel.getByText("Open the whole text").press("Enter");
  const shownLength = () => editor.evaluate(({ vscode }) => vscode.window.activeTextEditor?.document.getText().length);
  await expect.poll(shownLength).toBe(reply.length);
});
