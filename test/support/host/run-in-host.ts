// vitest.config.ts turns each file of test/host into a call of `runInHost`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { test } from "vitest";
import { hasMicromamba } from "../../../scripts/conda.ts";
import { profileArgs } from "../../../scripts/editor/code-server.ts";
import { downloadDesktop } from "../../../scripts/editor/install.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { inBrowser, type Launch } from "../editor/launch.ts";
import { createProfile, readLog } from "../editor/profile.ts";
import { tempDir } from "../files.ts";
import { createPiHome } from "../pi-home.ts";
import { createRepo } from "../repo.ts";
import { until } from "../until.ts";
import { bundleSuite } from "./bundle.ts";

export interface CaseResult {
  name: string;
  ms: number;
  error?: string;
}

const SUITE_TIMEOUT_MS = 480_000;

/** Runs a file's cases in an editor, then reports each as a test. */
export async function runInHost(file: string): Promise<void> {
  const results = join(tempDir({ "results.jsonl": "" }), "results.jsonl");
  const { SUBAGENT_TEST_TMP = "", SUBAGENT_TEST_PATTERN = "" } = process.env;
  const env = { ...createPiHome().env, SUBAGENT_TEST_TMP, SUBAGENT_TEST_PATTERN, SUBAGENT_TEST_RESULTS: results };
  const launch = { profile: createProfile(), env, open: createRepo().dir };
  const run = hasMicromamba() ? inCodeServer : onDesktop;
  const crash = await run(await bundleSuite(file), launch).catch((error: Error) => error);

  const cases: CaseResult[] = readFileSync(results, "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  if (crash || cases.some(({ error }) => error)) {
    console.error(`The end of the extension's log:\n${readLog(launch.profile).slice(-4000)}`);
  }
  for (const { name, ms, error } of cases) {
    test(`${name} (${ms} ms)`, () => {
      if (error) throw new Error(error);
    });
  }
  if (crash) {
    test(`the suite runs to its end ${SUBAGENT_TEST_PATTERN}`, () => {
      throw crash;
    });
  }
}

async function inCodeServer(suite: string, launch: Launch): Promise<void> {
  const errors: string[] = [];
  let exit: { code: number } | undefined;
  const editor = await inBrowser(launch, async (page, authority) => {
    await page.exposeFunction("codeAutomationExit", (code: number) => (exit = { code }));
    await page.exposeFunction("codeAutomationLog", (type: string, args: unknown[]) => {
      if (type === "error") errors.push(args.join(" "));
      else if (type === "log") console.log(...args);
    });
    const remote = (path: string) => `vscode-remote://${authority}${encodeURI(path)}`;
    const payload = { extensionDevelopmentPath: remote(ROOT), extensionTestsPath: remote(suite) };
    return { payload: JSON.stringify(Object.entries(payload)) };
  });
  try {
    const { code } = await until(() => exit, "the suite to end", SUITE_TIMEOUT_MS);
    if (code !== 0) throw new Error(`The editor ended the suite with code ${code}:\n${errors.join("\n")}`);
  } finally {
    await editor.close();
  }
}

async function onDesktop(suite: string, { profile, env, open }: Launch): Promise<void> {
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  await runTests({
    vscodeExecutablePath: await downloadDesktop(),
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: suite,
    extensionTestsEnv: { ...unset, ...env },
    launchArgs: [open!, ...profileArgs(profile), "--force-disable-user-env", "--use-inmemory-secretstorage"],
  });
}
