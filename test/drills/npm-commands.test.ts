import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { userEnvironment } from "../../scripts/demo/login.ts";
import { BUG } from "../../scripts/demo/sample.ts";
import { demoScript } from "../../scripts/demo/script.ts";
import { CACHE, ROOT } from "../../scripts/paths.ts";
import { launchChromium } from "../support/editor/chromium.ts";
import { createPiHome } from "../support/pi-home.ts";
import { type Script, startScriptedModel } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

/** Runs npm for a user whose pi login, if any, is this script. */
async function npmAs(script: Script | undefined, ...args: string[]) {
  const model = script && (await startScriptedModel(script));
  onTestFinished(() => model?.close());
  const { PATH } = userEnvironment();
  const env = {
    ...createPiHome(model).env,
    PATH,
    SUBAGENT_CACHE: CACHE,
    TMPDIR: process.env["SUBAGENT_TEST_TMP"],
    NO_COLOR: "1",
  };
  const npm = execa("npm", args, { cwd: ROOT, env, extendEnv: false, reject: false, all: true, stdin: "ignore" });
  return { npm };
}

async function liveTests(script?: Script) {
  const { all, exitCode } = await (await npmAs(script, "run", "test:live")).npm;
  return { all, exitCode };
}

test("the live tests pass on good reports", async () => {
  expect(await liveTests(demoScript())).toEqual({ exitCode: 0, all: expect.stringContaining("4 passed") });
});

test("the live tests fail on reports without their sections", async () => {
  expect(await liveTests(() => "All is well.")).toEqual({ exitCode: 1, all: expect.stringContaining("4 failed") });
});

test("the live tests fail with no login", async () => {
  expect(await liveTests()).toEqual({ exitCode: 1, all: expect.stringContaining("pi has no login") });
});

test("npm start with no login serves the sample behind a password, with the scripted model", async () => {
  const { npm } = await npmAs(undefined, "start", "--", "--browser");
  onTestFinished(() => void npm.kill());
  let output = "";
  npm.all.on("data", (data) => (output += data));
  const [, address, password] = await until(() => /Open +(\S+)\nPassword +(\S+)/.exec(output), "the address", 180_000);
  expect(output).toContain("pi has no login");

  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(address!);
  await page.locator("input[name=password]").fill(password!);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: /^Yes, I trust/ }).click();
  await page.locator('.activitybar a[aria-label^="Subagents"]').click();
  await page.getByRole("treeitem").filter({ hasText: "scripted-demo" }).first().waitFor();

  // The README's preview takes the focus when it has loaded, which closes the palette.
  await until(async () => {
    const brief = { timeout: 5000 };
    const pick = (hasText: string) =>
      page.locator(".quick-input-list .monaco-list-row", { hasText }).first().click(brief);
    await page.keyboard.press("F1");
    await page.locator(".quick-input-box input").fill(">Subagent: Review Changes", brief);
    await pick("Review Changes");
    return pick("Uncommitted changes").then(() => true);
  }, "the review to start");
  const shown = () => Promise.all(page.frames().map((frame) => frame.getByText(`${BUG.path}:${BUG.line}`).count()));
  await until(async () => (await shown()).some(Boolean), "the finding");

  npm.kill();
  await expect
    .poll(() =>
      fetch(address!).then(
        () => "serving",
        () => "stopped",
      ),
    )
    .toBe("stopped");
});
