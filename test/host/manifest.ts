import assert from "node:assert/strict";
import * as vscode from "vscode";
import manifest from "../../package.json" with { type: "json" };
import { test } from "../support/host.ts";

test("every command in the manifest is registered", async () => {
  const registered = await vscode.commands.getCommands();
  const missing = manifest.contributes.commands.filter(({ command }) => !registered.includes(command));
  assert.deepEqual(missing, []);
});
