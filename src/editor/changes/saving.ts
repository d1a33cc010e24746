import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Recording } from "../../changes/recording.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { realTarget } from "../../system/files.ts";
import { contains } from "../../system/paths.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import type { Buffers } from "./buffers.ts";

/** The editor gives all extensions together a second and a half before a save. */
const PATIENCE_MS = 1000;

type Savable = vscode.TextDocument | vscode.NotebookDocument;

function modified(): Savable[] {
  const { textDocuments, notebookDocuments } = vscode.workspace;
  return [...textDocuments, ...notebookDocuments].filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
}

/** The names of those that could not be saved. */
async function save(documents: readonly Savable[]): Promise<string> {
  await Promise.allSettled(documents.map(async (document) => document.save()));
  return documents.flatMap(({ isDirty, uri }) => (isDirty ? [path.basename(uri.fsPath)] : [])).join(", ");
}

export function saveBeforeRun({ settings }: Pick<Services, "settings">): Promise<void> | undefined {
  const due = modified().filter(({ uri }) => {
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    return folder !== undefined && settings(folder.uri.fsPath).saveBeforeRun;
  });
  if (due.length === 0) return undefined;
  return save(due).then((unsaved) => {
    if (!unsaved) return;
    void vscode.window.showWarningMessage(`${inert(unsaved)} could not be saved, so the agent sees what is on disk.`);
  });
}

/** Unsaved text must take part in an undo or an Apply like any other edit. Takes real paths of files or folders. */
export async function saveFiles(files: readonly string[]): Promise<void> {
  const documents = modified();
  const real = await Promise.all(documents.map(({ uri }) => realTarget(uri.fsPath)));
  const unsaved = await save(documents.filter((_, at) => files.some((file) => contains(file, real[at] ?? ""))));
  if (unsaved) throw new SubagentError("refused", `Nothing was changed: ${unsaved} has text that could not be saved.`);
}

/** Tells the recorder what the user writes through the editor, so that no agent is blamed for it. */
export function watchUserWrites(
  recording: Recording,
  buffers: Buffers,
  report: (error: unknown) => void,
): vscode.Disposable {
  const { workspace } = vscode;
  const paths = (uris: readonly vscode.Uri[]): string[] =>
    recording.isBusy ? uris.filter(({ scheme }) => scheme === "file").map(({ fsPath }) => fsPath) : [];
  const both = ({ files }: vscode.FileRenameEvent): vscode.Uri[] =>
    files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
  const briefly = (work: Promise<void>): Promise<void> =>
    Promise.race([work.catch(report), sleep(PATIENCE_MS, undefined, { ref: false })]);
  const before = (uris: readonly vscode.Uri[]): Promise<void> => briefly(recording.beforeUserWrite(paths(uris)));
  const after = (uris: readonly vscode.Uri[]): void => void recording.afterUserWrite(paths(uris)).catch(report);
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument((event) => {
      const { document } = event;
      event.waitUntil(
        briefly(recording.beforeUserWrite(paths([document.uri])).then(() => buffers.beforeSave(document))),
      );
    }),
    workspace.onWillSaveNotebookDocument((event) => event.waitUntil(before([event.notebook.uri]))),
    workspace.onWillCreateFiles((event) => event.waitUntil(before(event.files))),
    workspace.onWillDeleteFiles((event) => event.waitUntil(before(event.files))),
    workspace.onWillRenameFiles((event) => event.waitUntil(before(both(event)))),
    workspace.onDidSaveTextDocument(({ uri }) => after([uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => after([uri])),
    workspace.onDidCreateFiles(({ files }) => after(files)),
    workspace.onDidDeleteFiles(({ files }) => after(files)),
    workspace.onDidRenameFiles((event) => after(both(event))),
  );
}
