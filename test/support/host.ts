// What a file in test/host imports. It runs inside the extension host, in a window of its own on an empty repository.
import { appendFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import * as vscode from "vscode";
import type { Api } from "../../src/protocol/api.ts";
import { EXTENSION_ID } from "./editor/profile.ts";
import { watcherStarted } from "./editor/watcher.ts";
import type { CaseResult } from "./host/run-in-host.ts";
import { openPiHome } from "./pi-home.ts";
import { openRepo } from "./repo.ts";
import { type ScriptedModel, startScriptedModel } from "./scripted-model.ts";

const CASE_TIMEOUT_MS = 90_000;

type Body = () => unknown;

const cases: { name: string; body: Body }[] = [];
const preparations: Body[] = [];

/** The workspace folder. */
export const repo = openRepo(vscode.workspace.workspaceFolders![0]!.uri.fsPath);
export const home = openPiHome(process.env["HOME"]!);
/** Set before the first case, and reset before each. */
export let model: ScriptedModel;
/** Set before the first case. */
export let api: Api;

/** Cases run one after another, in the same window. */
export function test(name: string, body: Body): void {
  cases.push({ name, body });
}

/** Runs once, when `model` is up and before the suite activates the extension. */
export function before(body: Body): void {
  preparations.push(body);
}

/** The entry point that the editor calls. @public */
export async function run(): Promise<void> {
  model = await startScriptedModel();
  home.logIn(model);
  await watcherStarted({ vscode, require });
  for (const prepare of preparations) await prepare();
  api = await vscode.extensions.getExtension<Api>(EXTENSION_ID)!.activate();
  const pattern = new RegExp(process.env["SUBAGENT_TEST_PATTERN"] ?? "");
  for (const { name, body } of cases.filter((each) => pattern.test(each.name))) {
    model.reset(() => "Done.");
    const started = Date.now();
    const error = await attempt(body);
    const result: CaseResult = { name, ms: Date.now() - started, error };
    appendFileSync(process.env["SUBAGENT_TEST_RESULTS"]!, `${JSON.stringify(result)}\n`);
  }
  await model.close();
}

async function attempt(body: Body): Promise<string | undefined> {
  const timeout = async () => {
    await sleep(CASE_TIMEOUT_MS, undefined, { ref: false });
    throw new Error(`The case did not end within ${CASE_TIMEOUT_MS} ms.`);
  };
  try {
    await Promise.race([body(), timeout()]);
    return undefined;
  } catch (error) {
    return (error instanceof Error && error.stack) || inspect(error);
  }
}
