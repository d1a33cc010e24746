import { join } from "node:path";
import * as vscode from "vscode";
import { readText } from "../agents/text.ts";
import {
  type PiSettingsFile,
  resolveSettings,
  SETTING_KEYS,
  type Settings,
  type SettingsSources,
} from "../policy/settings.ts";
import { messageOf } from "../protocol/errors.ts";
import { MAX_AGENT_FILE_BYTES } from "../protocol/limits.ts";
import { isUnchanged, type Stamp, stampOf } from "../system/file-stamp.ts";
import { statIfThere } from "../system/files.ts";
import { inert } from "./inert.ts";
import type { Services } from "./services.ts";

type EditorValues = Pick<SettingsSources, "user" | "repository">;

/** Always current: pi's files are checked on each call, and the editor says when its own settings change. */
export function createSettingsReader(agentDir: string): Services["settings"] {
  const files = new Map<string, { stamp: Stamp; content: PiSettingsFile }>();
  const resolved = new Map<string | undefined, { sources: SettingsSources; settings: Settings }>();
  const reported = new Set<string>();
  // The editor disposes of it with the extension host.
  vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration("subagent")) resolved.clear();
  });

  function readPiFile(file: string): PiSettingsFile | undefined {
    const stats = statIfThere(file);
    if (!stats) return undefined;
    const earlier = files.get(file);
    if (earlier && isUnchanged(earlier.stamp, stats)) return earlier.content;
    const stamp = stampOf(stats);
    let content: PiSettingsFile = { file, error: "it is not a file of 1 MB or less" };
    try {
      if (stats.isFile() && stats.size <= MAX_AGENT_FILE_BYTES) {
        content = { file, text: readText(file) };
      }
    } catch (error) {
      content = { file, error: messageOf(error) };
    }
    files.set(file, { stamp, content });
    return content;
  }

  function report(problems: readonly string[]): void {
    const fresh = problems.filter((problem) => !reported.has(problem));
    for (const problem of fresh) reported.add(problem);
    if (fresh.length > 0) void vscode.window.showWarningMessage(inert(fresh.join(" ")));
  }

  return (folder) => {
    const root = folder === undefined ? undefined : workspaceRootOf(folder);
    const piUser = readPiFile(join(agentDir, "settings.json"));
    const piRepository = root === undefined ? undefined : readPiFile(join(root, ".pi", "settings.json"));
    const earlier = resolved.get(root);
    if (earlier && earlier.sources.piUser === piUser && earlier.sources.piRepository === piRepository) {
      return earlier.settings;
    }
    const sources = { ...readEditorValues(root), piUser, piRepository };
    const settings = resolveSettings(sources);
    resolved.set(root, { sources, settings });
    report(settings.problems);
    return settings;
  };
}

/** A task's own folder is bound by the settings of the repository around it. */
function workspaceRootOf(folder: string): string {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(folder))?.uri.fsPath ?? folder;
}

function readEditorValues(root: string | undefined): EditorValues {
  const configuration = vscode.workspace.getConfiguration(
    "subagent",
    root === undefined ? null : vscode.Uri.file(root),
  );
  const values: EditorValues = { user: {}, repository: {} };
  for (const key of SETTING_KEYS) {
    const found = configuration.inspect(key);
    values.user[key] = found?.globalValue;
    values.repository[key] = found?.workspaceFolderValue ?? found?.workspaceValue;
  }
  return values;
}
