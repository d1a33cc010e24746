// The two ways to get the extension from a git URL. Both use the last commit, not the working copy.
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { userEnvironment } from "../../scripts/demo/login.ts";
import { BUG, createSample } from "../../scripts/demo/sample.ts";
import { demoScript } from "../../scripts/demo/script.ts";
import { profileIn } from "../../scripts/editor/code-server.ts";
import { installVsix } from "../../scripts/editor/install.ts";
import { ROOT } from "../../scripts/paths.ts";
import { openEditor } from "../support/editor.ts";
import { EXTENSION_ID, listExtension } from "../support/editor/profile.ts";
import { tempDir } from "../support/files.ts";
import { createPiHome } from "../support/pi-home.ts";
import { startScriptedModel } from "../support/scripted-model.ts";

const GIT_URL = pathToFileURL(ROOT).href;

/** Runs on the user's own Node, not the one in this checkout. */
const asUser = (cwd: string) => execa({ cwd, env: userEnvironment(), extendEnv: false });

async function expectReviewToWork(installed: string) {
  const model = await startScriptedModel(demoScript());
  onTestFinished(() => model.close());
  const editor = await openEditor({ folder: createSample().dir, home: createPiHome(model), installed });
  onTestFinished(() => editor.close());

  await editor.command("Subagent: Run Agent");
  await editor.pick("reviewer");
  await editor.answer("Review the uncommitted changes.", "Task for reviewer");
  const finding = `.reply .code-link:has-text("${BUG.path}:${BUG.line}")`;
  const panel = await editor.webview(finding);
  await panel.locator(finding).first().click();
  await expect.poll(() => editor.cursor()).toMatchObject({ path: BUG.path, line: BUG.line });
}

test("a package built from a clone reviews a change", async () => {
  const clone = tempDir();
  await asUser(clone)`git clone ${GIT_URL} .`;
  await asUser(clone)`npm run package`;
  expect((await asUser(clone)`git status --porcelain`).stdout).toBe("");

  const profile = profileIn(tempDir());
  await installVsix(join(clone, globSync("*.vsix", { cwd: clone })[0]!), profile);
  await expectReviewToWork(profile.extensions);
});

test("the folder that npm installs reviews a change", async () => {
  const project = tempDir({ "package.json": { private: true } });
  await asUser(project)`npm install git+${GIT_URL}`;

  const extensions = tempDir({ "extensions.json": [] });
  cpSync(join(project, "node_modules", manifest.name), join(extensions, EXTENSION_ID), { recursive: true });
  listExtension(extensions, EXTENSION_ID, manifest.version);
  await expectReviewToWork(extensions);
});
