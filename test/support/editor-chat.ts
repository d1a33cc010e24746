// What a user does in the Chat view.
import type { Locator } from "playwright-core";
import type { Editor } from "./editor.ts";
import { until } from "./until.ts";

export function chatOf(editor: Editor) {
  const { page } = editor;
  const last = page.locator(".interactive-response.chat-most-recent-response");
  const stop = page.locator(".interactive-input-part .codicon-stop-circle");

  /** Sends a message, and resolves to its reply as soon as that begins. */
  async function send(text: string, options: object = {}): Promise<Locator> {
    const row = async () =>
      (await last.count()) > 0 && last.locator("xpath=ancestor::*[@data-index]").getAttribute("data-index");
    const before = await row();
    await editor.execute("workbench.action.chat.open", { query: `@subagent ${text}`, ...options });
    await until(async () => ![false, before].includes(await row()), "a reply to begin");
    return last;
  }

  /** Resolves to the text of the whole reply. A row that is not marked as loading may still be blank. */
  async function finished(): Promise<string> {
    await last.locator(".value", { hasText: /\S/ }).first().waitFor();
    await last.and(page.locator(":not(.chat-response-loading)")).waitFor();
    return (await last.innerText()).replaceAll("\u00a0", " ");
  }

  return {
    last,
    stop,
    send,
    finished,
    async ask(text: string, options?: object) {
      await send(text, options);
      return finished();
    },
    button: (name: string) => last.getByRole("button", { name, exact: true }),
    anchors: last.locator(".chat-inline-anchor-widget"),
    followUps: page.locator(".interactive-input-followups"),
    /** Begins to type, and waits until the picker shows this model. */
    async open(model: string) {
      await editor.execute("workbench.action.chat.open");
      const input = page.locator(".interactive-input-part");
      // The extension may still be starting.
      await until(async () => {
        await page.keyboard.type("a b");
        return input.getByText(model).isVisible();
      }, `${model} in the picker`);
      await input.getByText(/^(a\sb)+$/).waitFor();
    },
    async clear() {
      await editor.execute("workbench.action.chat.newChat");
      await last.waitFor({ state: "detached" });
    },
  };
}
