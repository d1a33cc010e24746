import { stat, utimes } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { hunksBetween, type Lines, MAX_TEXT_BYTES } from "../../changes/lines.ts";
import { mergeLines } from "../../changes/merge.ts";
import { Turns } from "../../system/turns.ts";
import { textOf, textOnDisk } from "../documents.ts";
import { inert } from "../inert.ts";

/** For this long after a write, the editor may not have reloaded the file yet. */
const RELOAD_MS = 10_000;
const LONG_AGO = new Date(1000);
const ATTEMPTS = 5;

/** The file's text that a document's unsaved edits were made on. */
interface Base {
  text: string;
  /** False where the document was already modified when first seen, so that this is a guess. */
  certain: boolean;
  /** The file changed, and the document has since been given that change by us rather than by the editor. */
  merged?: boolean;
}

/** Brings what agents write into documents with unsaved text, which the editor itself never reloads. */
export class Buffers implements vscode.Disposable {
  readonly #bases = new WeakMap<vscode.TextDocument, Base>();
  readonly #report: (error: unknown) => void;
  #listeners: vscode.Disposable | undefined;
  readonly #turns = new Turns();
  #writtenAt = 0;

  constructor(report: (error: unknown) => void) {
    this.#report = report;
  }

  /** Starts to follow documents, if it has not. Nothing is followed in a window that runs no agent. */
  follow(): void {
    if (this.#listeners) return;
    const { workspace } = vscode;
    this.#listeners = vscode.Disposable.from(
      workspace.onDidOpenTextDocument((document) => this.#meet(document)),
      workspace.onDidSaveTextDocument((document) => this.#meet(document)),
      workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (!isFollowed(document)) return;
        if (!document.isDirty) this.#confirmClean(document);
        else if (contentChanges.length === 0 && Date.now() - this.#writtenAt < RELOAD_MS) void this.#catchUp(document);
      }),
    );
    for (const document of workspace.textDocuments) this.#meet(document);
  }

  /** After files may have been written. */
  async catchUp(): Promise<void> {
    this.#writtenAt = Date.now();
    await Promise.all(
      vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty).map((each) => this.#catchUp(each)),
    );
  }

  /**
   * The editor refuses to save over a file that is newer than the one it loaded. Where the document holds all that the
   * file does, the file is made to look old for the moment of the save.
   */
  async beforeSave(document: vscode.TextDocument): Promise<void> {
    if (Date.now() - this.#writtenAt < RELOAD_MS) await this.#catchUp(document);
    const base = this.#bases.get(document);
    if (!base?.merged || !base.certain || (await textOnDisk(document)) !== base.text) return;
    const file = document.uri.fsPath;
    const { atime, mtime } = await stat(file);
    await utimes(file, atime, LONG_AGO);
    const restoreIfUnsaved = async (): Promise<void> => {
      if ((await stat(file)).mtimeMs === LONG_AGO.getTime()) await utimes(file, atime, mtime);
    };
    setTimeout(() => void restoreIfUnsaved().catch(this.#report), RELOAD_MS);
  }

  dispose(): void {
    this.#listeners?.dispose();
  }

  #meet(document: vscode.TextDocument): void {
    if (!isFollowed(document)) return;
    if (!document.isDirty) return void this.#bases.set(document, { text: textOf(document), certain: true });
    void this.#inTurn(async () => {
      const text = await textOnDisk(document);
      if (text !== undefined && !this.#bases.has(document)) this.#bases.set(document, { text, certain: false });
    });
  }

  /** A reload and the first keystroke look alike, since the editor reports the text before it reports it as modified. */
  #confirmClean(document: vscode.TextDocument): void {
    const text = textOf(document);
    void this.#inTurn(async () => {
      if ((await textOnDisk(document)) === text) this.#bases.set(document, { text, certain: true });
    });
  }

  #catchUp(document: vscode.TextDocument): Promise<void> {
    return this.#inTurn(async () => {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) if (await this.#merge(document)) return;
    });
  }

  /** False if a keystroke came in between. */
  async #merge(document: vscode.TextDocument): Promise<boolean> {
    const base = this.#bases.get(document);
    const disk = base && document.isDirty && (await textOnDisk(document));
    if (!base || typeof disk !== "string" || disk === base.text) return true;
    const { version } = document;
    const typed = asLines(textOf(document));
    const { merged, overlaps } = await mergeLines(asLines(base.text), typed, asLines(disk), "markers");
    const hunks = await hunksBetween(typed.lines, merged.lines);
    if (document.version !== version) return false;
    const edit = new vscode.WorkspaceEdit();
    for (const { start, end, lines } of hunks) {
      const startOf = (line: number): vscode.Position => document.validatePosition(new vscode.Position(line, 0));
      // The last line has no line break of its own, so a hunk that reaches it takes the one before it.
      const last = end === document.lineCount;
      const from = last && start > 0 ? document.lineAt(start - 1).range.end : startOf(start);
      const text = last ? (start > 0 ? ["", ...lines] : lines) : [...lines, ""];
      edit.replace(document.uri, new vscode.Range(from, startOf(end)), text.join("\n"));
    }
    if (hunks.length > 0 && !(await vscode.workspace.applyEdit(edit))) return false;
    this.#bases.set(document, { text: disk, certain: base.certain, merged: true });
    if (overlaps) {
      const name = inert(path.basename(document.fileName));
      void vscode.window.showWarningMessage(
        `You and an agent changed the same lines of ${name}. Both versions are in the editor, between conflict markers.`,
      );
    }
    return true;
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return this.#turns.take(work).catch(this.#report);
  }
}

function isFollowed(document: vscode.TextDocument): boolean {
  return (
    document.uri.scheme === "file" && document.offsetAt(new vscode.Position(document.lineCount, 0)) < MAX_TEXT_BYTES
  );
}

function asLines(text: string): Lines {
  return { lines: text.split("\n"), mark: "none", crlf: false, open: true };
}
