// What a user does in an editor window. Every selector of the workbench's own markup belongs here.
import { join, resolve } from "node:path";
import type { Frame, Locator, Page } from "playwright-core";
import { CACHE } from "../../../scripts/paths.ts";
import { until } from "../until.ts";
import type { Evaluate } from "./driver.ts";

type Text = string | RegExp;

const THEMES = {
  dark: ["Dark Modern", "vs-dark"],
  light: ["Light Modern", "vs"],
  "high-contrast": ["High Contrast", "hc-black"],
  "high-contrast-light": ["High Contrast Light", "hc-light"],
} as const;

const SCREENSHOTS = process.env["SUBAGENT_SCREENSHOTS"] ?? join(CACHE, "screenshots");

export async function driveWorkbench(page: Page, nextHost: () => Promise<Evaluate>) {
  page.setDefaultTimeout(30_000);
  let inHost = await nextHost();
  const evaluate: Evaluate = (run, argument) => inHost(run, argument);
  const quickInput = page.locator(".quick-input-widget");
  const input = quickInput.locator(".quick-input-box input");
  const rows = quickInput.locator(".quick-input-list .monaco-list-row").filter({ visible: true });
  const dialog = page.locator(".monaco-dialog-box");

  const visible = async (locator: Locator) => {
    await locator.waitFor();
    return locator;
  };

  /** Runs a command by its ID and resolves to its result. */
  const execute = (id: string, ...args: unknown[]): Promise<any> =>
    evaluate(({ vscode }, call) => vscode.commands.executeCommand(call.id, ...call.args), { id, args });

  /** Clicks a row of the open quick pick. A string is typed first, since only the rows in view exist. */
  async function pick(label: Text, typed = typeof label === "string" ? label : undefined) {
    const row = rows.filter({ has: page.locator(".label-name", { hasText: label }) }).first();
    await until(async () => {
      if (await row.isVisible()) return true;
      if (typed !== undefined && (await input.inputValue()) !== typed) await input.fill(typed);
      return false;
    }, `"${label}" in a quick pick`);
    await row.click();
  }

  /** Waits for the extension host that replaces the current one, after a reload, a restart or a change of trust. */
  async function reconnect() {
    inHost = await nextHost();
  }

  return {
    page,
    evaluate,
    execute,
    pick,
    reconnect,
    quickInput,

    /** Runs a command from the palette, by its title: `Subagent: Run Agent`. */
    async command(title: string) {
      await execute("workbench.action.showCommands");
      await pick(title, `>${title}`);
    },

    /** The text of the open quick pick's rows, once it has some. */
    async picks() {
      await rows.first().waitFor();
      return rows.allInnerTexts();
    },

    /** Types into an input box and presses Enter. Give `prompt`, a part of its title or message, when one box follows another. */
    async answer(text: string, prompt?: Text) {
      await quickInput.filter({ hasText: prompt, hasNot: page.locator(".monaco-list-row:visible") }).waitFor();
      await input.fill(text);
      await input.press("Enter");
    },

    /** Waits for a modal, presses one of its buttons, and resolves to its text. */
    async modal(button: string) {
      const box = await dialog.elementHandle();
      const text = await dialog.innerText();
      await dialog.getByRole("button", { name: button, exact: true }).click();
      await box!.waitForElementState("hidden");
      return text;
    },

    /** Waits for a notification, presses one of its buttons if one is named, and resolves to its text. */
    async notification(message: Text, button?: string) {
      const toast = await visible(page.locator(".notification-toast", { hasText: message }).first());
      const text = await toast.innerText();
      if (button) await toast.getByRole("button", { name: button, exact: true }).click();
      return text;
    },

    /** Waits for a terminal to show, since one that is still being made would survive, and closes it. */
    async closeTerminal() {
      const terminal = await visible(page.locator(".terminal.xterm"));
      await execute("workbench.action.terminal.killAll");
      await terminal.waitFor({ state: "hidden" });
    },

    /** Shows the Subagents view container. */
    async sidebar() {
      await execute("workbench.view.extension.subagents");
      return visible(page.locator(".part.sidebar"));
    },

    treeItem: (name: Text) => page.locator(".part.sidebar").getByRole("treeitem").filter({ hasText: name }).first(),

    statusBar: page.locator(".part.statusbar"),

    /** The webview that shows an element. A webview that was hidden comes back as a new frame. */
    webview: (selector: string): Promise<Frame> =>
      until(async () => {
        const frames = page.frames().filter((frame) => frame !== page.mainFrame());
        const shown = await Promise.all(
          frames.map((frame) =>
            frame
              .locator(selector)
              .first()
              .isVisible()
              .catch(() => false),
          ),
        );
        return frames[shown.indexOf(true)];
      }, `a webview that shows ${selector}`),

    /** Opens a file, by a path that is absolute or within the first workspace folder. */
    openFile: (path: string) =>
      evaluate(async ({ vscode, require }, name) => {
        const file = require("node:path").resolve(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "", name);
        await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false });
      }, path),

    /** The active text editor's selection: a workspace-relative path, and lines from 1. */
    cursor: () =>
      evaluate(({ vscode }) => {
        if (!vscode.window.activeTextEditor) return undefined;
        const { document, selection } = vscode.window.activeTextEditor;
        const path = vscode.workspace.asRelativePath(document.uri);
        return {
          path,
          line: selection.start.line + 1,
          endLine: selection.end.line + 1,
          text: document.getText(selection),
        };
      }),

    /** Changes a user setting. */
    setting: (key: string, value: unknown) =>
      evaluate(({ vscode }, change) => vscode.workspace.getConfiguration().update(change.key, change.value, true), {
        key,
        value,
      }),

    async theme(kind: keyof typeof THEMES) {
      const [name, className] = THEMES[kind];
      await evaluate(({ vscode }, wanted) => {
        // The themes' IDs differ between versions of the editor.
        const { themes } = vscode.extensions.getExtension("vscode.theme-defaults")!.packageJSON.contributes;
        const { id } = themes.find((theme: { id: string }) => theme.id.endsWith(wanted));
        return vscode.workspace.getConfiguration().update("workbench.colorTheme", id, true);
      }, name);
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },

    async reload() {
      // The command never answers, as the host ends first.
      await evaluate(({ vscode }) => void vscode.commands.executeCommand("workbench.action.reloadWindow")).catch(
        () => {},
      );
      await reconnect();
    },

    /** Takes a path, or a file name for the screenshots folder. Resolves to the path. */
    async screenshot(name: string) {
      const path = resolve(SCREENSHOTS, name.endsWith(".png") ? name : `${name}.png`);
      await page.screenshot({ path });
      return path;
    },
  };
}
