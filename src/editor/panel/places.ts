import { stat } from "node:fs/promises";
import * as vscode from "vscode";
import { inWorkspace } from "../../findings/run-files.ts";
import { toolPath } from "../../pi/paths.ts";
import type { Target } from "../../protocol/links.ts";
import type { Place } from "../../protocol/panel.ts";
import { findRun } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import { formatPlace, toolLine } from "../../run/tool-line.ts";
import type { Links } from "../services.ts";

function targetAt(dispatch: DispatchState, place: Place): Target | undefined {
  const run = findRun(dispatch, place.runId);
  const item = run?.items[place.item];
  if (item?.kind === "text") return item.links?.[place.link ?? -1];
  const named = item?.kind === "tool" ? toolLine(item.name, item.args).place : undefined;
  if (!run || !named) return undefined;
  return { files: [toolPath(named.path, run.cwd)], line: named.line, endLine: named.endLine };
}

async function folderOf({ files: [file] }: Target): Promise<vscode.Uri | undefined> {
  if (file === undefined) return undefined;
  const stats = await stat(file).catch(() => undefined);
  return stats?.isDirectory() ? vscode.Uri.file(file) : undefined;
}

export async function openPlace(links: Links, dispatch: DispatchState, place: Place): Promise<void> {
  const target = targetAt(dispatch, place);
  if (!target) return;
  const folder = await folderOf(target);
  if (folder) await vscode.commands.executeCommand("revealInExplorer", folder);
  else await links.open(place.runId, target);
}

export async function previewPlace(
  links: Links,
  dispatch: DispatchState,
  place: Place,
): Promise<{ title: string; code: string | undefined } | undefined> {
  const target = targetAt(dispatch, place);
  if (!target || (await folderOf(target))) return undefined;
  const [file = "", ...others] = target.files;
  if (others.length > 0)
    return { title: `${target.files.length} files have this name. Click to choose.`, code: undefined };
  const run = findRun(dispatch, place.runId);
  const path = vscode.workspace.asRelativePath(run ? inWorkspace(file, run) : file);
  const doubt =
    "unconfirmed" in target && target.unconfirmed ? " (unconfirmed: the file does not match the report)" : "";
  return { title: formatPlace({ ...target, path }) + doubt, code: await links.preview(place.runId, target) };
}
