import { afterEach } from "vitest";
import { openEditors } from "../editor.ts";

afterEach(async ({ task }) => {
  if (task.result?.state !== "fail") return;
  for (const editor of openEditors) {
    const name = `failed-${task.name.replaceAll(/\W+/g, "-").slice(0, 80)}`;
    const screenshot = await editor.screenshot(name).catch((error) => `none (${error})`);
    console.error(`Screenshot: ${screenshot}\nThe end of the extension's log:\n${editor.log().slice(-4000)}`);
  }
});
