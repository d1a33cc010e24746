import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import type { Frame } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { agent } from "../support/dispatch.ts";
import { type Editor, openEditor } from "../support/editor.ts";
import { createPiHome } from "../support/pi-home.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const repo = createRepo({ "src/cart.js": "export const cart = [];\nexport const total = 0;\n" });
const read = callTool("read", { path: "src/cart.js" });
let model: ScriptedModel;
let editor: Editor;

beforeAll(async () => {
  model = await startScriptedModel();
  const files = { "agents/reader.md": agent(), "agents/formula.md": agent('tools: read\nname: "=1+1"') };
  // Only then is the terminal's text in the page.
  const settings = { "terminal.integrated.gpuAcceleration": "off" };
  editor = await openEditor({ settings, folder: repo.dir, home: createPiHome(model, { files }) });
  await editor.sidebar();
});
afterAll(async () => {
  await editor?.close();
  await model.close();
});

const start = (request: object) =>
  editor.evaluate(({ vscode }, given) => void vscode.commands.executeCommand("subagent.run", given), request);
const stats = () => editor.evaluate(async ({ api }) => (await (await api()).stats()).agents);
const ledgerPage = () => editor.webview(".ledger h1");
const cells = (page: Frame, name: string) =>
  page
    .locator("tr", { has: page.getByRole("rowheader", { name, exact: true }) })
    .locator("td")
    .allInnerTexts();
const stored = (folder: string) => {
  const workspaces = join(editor.storage, "workspaces");
  return readdirSync(join(workspaces, readdirSync(workspaces)[0]!, folder));
};

async function fromMenu(item: string, action: string) {
  // A menu closes when something else takes the focus.
  await until(async () => {
    await editor.treeItem(item).click({ button: "right" });
    await editor.page.getByRole("menuitem", { name: action, exact: true }).hover({ timeout: 5000 });
    return true;
  }, `${action} in the menu of ${item}`);
  await editor.page.keyboard.press("Enter");
}

async function panelShowing(text: string) {
  return editor.webview(`.card:has-text("${text}")`);
}

test("a reload in the middle of a run leaves it interrupted, with its spend and transcript, and it can be continued", async () => {
  await editor.page.getByText("Runs are listed here").waitFor();
  model.reset(inTurns(read, { text: "The total is at src/cart.js:2, and", end: "stall" }));
  await start({ agent: "reader", task: "Find the total" });
  await panelShowing("The total is at");
  await expect.poll(() => editor.treeItem("Find the total").innerText()).toContain("$0.0006 · Running");

  await editor.reload();
  await editor.sidebar();
  await expect.poll(() => editor.treeItem("Find the total").innerText()).toContain("at least $0.0006 · Interrupted");
  await editor.treeItem("Find the total").click();
  const panel = await panelShowing("The total is at");
  await panel.getByText("src/cart.js:2", { exact: true }).click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "src/cart.js", line: 2 });

  model.reset(() => "That is all.");
  await fromMenu("Find the total", "Continue Run");
  await expect.poll(() => editor.treeItem("Find the total").innerText()).toContain("at least $0.0012 · Done");
  expect(JSON.stringify(model.requests[0]?.body)).toContain("export const cart");
  expect(await stats()).toMatchObject([{ agent: "reader", runs: 1, ok: 1, usage: { turns: 2, input: 200 } }]);
});

test("a second window sees a run as live until its host is killed", async () => {
  model.reset(inTurns(read, { text: "Still thinking", end: "stall" }));
  const other = await editor.newWindow();
  const pid = await other.evaluate(async ({ api }) => {
    void (await api()).run({ agent: "=1+1", task: "Work elsewhere" });
    return process.pid;
  });
  await editor.page.bringToFront();
  await expect
    .poll(() => editor.treeItem("Work elsewhere").innerText())
    .toContain("$0.0006 · Running in another window");
  await editor.treeItem("Work elsewhere").click();
  await editor.notification("is running in another window");

  await model.waitForRequest(({ turn }) => turn === 1);
  process.kill(pid, "SIGKILL");
  await other.page.close();
  await expect.poll(() => editor.treeItem("Work elsewhere").innerText()).toContain("at least $0.0006 · Interrupted");
  await editor.command("Subagent: Continue Run");
  await expect.poll(() => editor.picks()).toEqual([expect.stringMatching(/Interrupted[^]*Work elsewhere/)]);
  await editor.execute("workbench.action.closeQuickOpen");
  await editor.execute("notifications.clearAll");
});

test("the ledger follows a run live, says what is unknown, and leads to the run", async () => {
  await editor.execute("workbench.action.closeAllEditors");
  await editor.command("Subagent: Show Ledger");
  const page = await ledgerPage();
  await expect
    .poll(async () => (await cells(page, "reader")).slice(0, 10))
    .toEqual(["at least $0.0012", "1", "1", "0", "0", "0", "2", "200", "40", "0"]);

  model.reset(() => "Counted.");
  await editor.evaluate(async ({ api }) =>
    (await api()).run({ instructions: "Count.", tools: [], task: "Count the files", model: "scripted/unpriced" }),
  );
  await expect.poll(() => cells(page, "ad-hoc")).toContain("cost unknown");
  expect(await cells(page, "Total")).toContain("at least $0.0018 + unknown");
  expect(await page.locator("#timeline").innerText()).toContain("Count the files");
  expect(await page.locator(".days [role=listitem]").last().getAttribute("aria-label")).toContain(
    "reader: at least $0.0012",
  );

  await page.getByLabel("Group by").selectOption("Model");
  await page.getByLabel("Period").selectOption("This window");
  await expect.poll(() => cells(page, "scripted/main")).toContain("$0.0006");
  await page.getByRole("button", { name: "scripted/main" }).press("Enter");
  await page.getByRole("button", { name: "Timeline" }).press("Enter");
  await expect.poll(() => page.locator("#timeline").innerText()).toContain("Find the total");

  await page.evaluate(axe.source);
  for (const theme of ["high-contrast", "dark", "light"] as const) {
    await editor.theme(theme);
    await page.locator(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor();
    const { violations } = await page.evaluate(() => (window as any).axe.run({ resultTypes: ["violations"] }));
    expect(
      violations.filter(({ impact }: any) => impact === "serious" || impact === "critical"),
      theme,
    ).toEqual([]);
  }

  await page.getByRole("button", { name: "Find the total" }).press("Enter");
  await panelShowing("That is all.");
});

test("a past run can be copied, saved, opened in pi and run again", async () => {
  await editor.page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await fromMenu("Find the total", "Copy Run as Markdown");
  await expect
    .poll(() => editor.evaluate(({ vscode }) => vscode.env.clipboard.readText()))
    .toMatch(/^# Find the total\n[^]*Read src\/cart.js[^]*That is all\./);

  await editor.command("Subagent: Save Run as Markdown");
  await editor.pick("Find the total");
  await editor.quickInput.getByRole("button", { name: "OK" }).click();
  await expect.poll(() => repo.read("run-find-the-total.md")).toContain("That is all.");
  await expect.poll(() => editor.cursor()).toMatchObject({ path: "run-find-the-total.md" });

  await fromMenu("Find the total", "Open Run in pi");
  await editor.page.locator(".xterm-rows", { hasText: "That is all." }).waitFor();
  await editor.closeTerminal();

  model.reset(() => "Found again.");
  await fromMenu("Find the total", "Run Again");
  await panelShowing("Found again.");
  expect(model.requests[0]).toMatchObject({ turn: 0, firstUser: "Find the total" });
  await expect.poll(stats).toContainEqual(expect.objectContaining({ agent: "reader", runs: 2, ok: 2 }));
});

test("deleting and clearing remove text and no figure; export and reset", async () => {
  const before = await stats();
  await fromMenu("Count the files", "Delete Run");
  expect(await editor.modal("Delete")).toContain('Delete "Count the files"?');
  await editor.treeItem("Count the files").waitFor({ state: "detached" });
  await expect.poll(() => stored("dispatches")).toHaveLength(3);

  await editor.command("Subagent: Clear History");
  expect(await editor.modal("Clear History")).toMatch(/Delete 3 runs of this workspace, and free [\d.]+ kB\?/);
  await editor.page.getByText("Runs are listed here").waitFor();
  await expect.poll(() => [stored("dispatches"), stored("sessions")]).toEqual([[], []]);
  expect(await stats()).toEqual(before);

  await editor.command("Subagent: Show Ledger");
  const page = await ledgerPage();
  await page.getByLabel("Period").selectOption("All");
  await page.getByRole("button", { name: "Export…" }).click();
  await editor.pick("CSV");
  await editor.quickInput.getByRole("button", { name: "OK" }).click();
  const exported = () => join(repo.dir, readdirSync(repo.dir).find((name) => name.endsWith(".csv")) ?? "none");
  await expect
    .poll(() => existsSync(exported()) && readFileSync(exported(), "utf8"))
    .toContain(",'=1+1,scripted/main,1,interrupted,");

  await page.getByRole("button", { name: "Reset…" }).click();
  await editor.modal("Reset");
  await page.getByText("Nothing has run in this period.").waitFor();
  expect(await stats()).toEqual([]);
});
