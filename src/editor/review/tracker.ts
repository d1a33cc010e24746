import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Book } from "../../findings/book.ts";
import { type Finding, fileOf, moveTo, stamp } from "../../findings/finding.ts";
import { findMoved, snapshotOf } from "../../findings/snapshot.ts";
import type { Lines } from "../../findings/source.ts";
import { versionOf } from "../../system/file-stamp.ts";
import { statIfThere } from "../../system/files.ts";
import { isWithin, moved } from "../../system/paths.ts";
import { Turns } from "../../system/turns.ts";
import { isBehindDisk } from "../documents.ts";
import { currentSource, isDocumentOf, unsavedDocument } from "./code.ts";
import type { Reports } from "./reports.ts";

/** Long enough for both halves of a rename on disk to have arrived. */
const SETTLE_MS = 120;
/** A poll can find a file missing long before a busy watcher tells of its new name. */
const RENAME_MS = 15_000;
/** The editor's watcher skips excluded folders and all outside the workspace, and may start after us on a reload. */
const POLL_MS = 2000;

/** Keeps findings on their code as it is typed in, changed on disk or renamed. */
export class Tracker {
  readonly #book: Book;
  readonly #reports: Reports;
  readonly #onMoved: (done: Promise<unknown>) => void;
  /** Where typing has taken a finding since it was last placed, which tells apart lines that look alike. */
  readonly #typed = new Map<Finding, Lines>();
  readonly #stale = new Set<string>();
  /** The version of each file that its findings were last placed in. */
  readonly #versions = new Map<string, string>();
  /** When each file went missing, while the other half of its rename may still come. */
  readonly #missing = new Map<string, number>();
  #created: string[] = [];
  #timer: NodeJS.Timeout | undefined;
  readonly #turns = new Turns();

  constructor(book: Book, reports: Reports, onMoved: (done: Promise<unknown>) => void) {
    this.#book = book;
    this.#reports = reports;
    this.#onMoved = onMoved;
  }

  watch(): vscode.Disposable {
    const { workspace } = vscode;
    const watcher = workspace.createFileSystemWatcher("**/*");
    const polling = new AbortController();
    void this.#poll(polling.signal);
    return vscode.Disposable.from(
      watcher,
      { dispose: () => polling.abort() },
      watcher.onDidChange((uri) => this.#touch(uri)),
      watcher.onDidDelete((uri) => this.#touch(uri)),
      watcher.onDidCreate((uri) => {
        void this.#reports.listings.notice(uri.fsPath);
        if (this.#missing.size > 0) this.#created.push(uri.fsPath);
        this.#touch(uri);
      }),
      workspace.onDidChangeTextDocument((event) => this.#type(event)),
      workspace.onDidSaveTextDocument(({ uri }) => this.#touch(uri)),
      workspace.onDidCloseTextDocument(({ uri }) => this.#touch(uri)),
      workspace.onDidRenameFiles(({ files }) => files.forEach(({ oldUri, newUri }) => this.#rename(oldUri, newUri))),
      { dispose: () => clearTimeout(this.#timer) },
    );
  }

  /** Brings these findings up to date now. */
  follow(findings: readonly Finding[]): Promise<void> {
    return this.#followFiles(filesOf(findings));
  }

  /** Like `follow`, but reads only the files that have changed on disk. Never rejects. */
  async catchUp(findings: readonly Finding[]): Promise<void> {
    const changed = await this.#changedOnDisk(findings);
    if (changed.length === 0) return;
    const followed = this.#followFiles(changed);
    this.#onMoved(followed);
    await Promise.allSettled([followed]);
  }

  /** For work that moves findings, so that none is moved by two at once. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.take(work);
  }

  #in(file: string): Finding[] {
    return this.#book.all().filter((finding) => fileOf(finding) === file);
  }

  async #changedOnDisk(findings: readonly Finding[]): Promise<string[]> {
    const changed: string[] = [];
    for (const file of filesOf(findings)) {
      if (versionOf(await stat(file).catch(() => undefined)) !== this.#versions.get(file)) changed.push(file);
    }
    return changed;
  }

  async #poll(signal: AbortSignal): Promise<void> {
    while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
      for (const file of await this.#changedOnDisk(this.#book.all())) {
        const shown = vscode.window.visibleTextEditors.find(({ document }) => isDocumentOf(file, document));
        // The marks belong on the text in sight, for as long as the editor has not reloaded it.
        if (!shown || !(await isBehindDisk(shown.document))) this.#touch(vscode.Uri.file(file));
      }
    }
  }

  /** A folder's event stands for all that is in it. */
  #touch({ scheme, fsPath }: vscode.Uri): void {
    if (scheme !== "file" || this.#book.isEmpty) return;
    this.#stale.add(fsPath);
    this.#timer ??= setTimeout(() => this.#settle(), SETTLE_MS);
  }

  #settle(): void {
    const [paths, created] = [[...this.#stale], this.#created];
    this.#stale.clear();
    this.#created = [];
    this.#timer = undefined;
    for (const [file, since] of this.#missing) if (Date.now() - since > RENAME_MS) this.#missing.delete(file);
    const due = filesOf(this.#book.all()).filter(
      (file) =>
        (created.length > 0 && this.#missing.has(file)) ||
        paths.length > 500 ||
        paths.some((path) => isWithin(path, file)),
    );
    if (due.length > 0) this.#onMoved(this.#followFiles(due, created));
  }

  #type({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (document.uri.scheme !== "file") return;
    for (const finding of this.#in(document.uri.fsPath)) {
      if (finding.line === undefined || finding.outdated) continue;
      let { line } = this.#typed.get(finding) ?? { line: finding.line };
      for (const { range, text } of contentChanges) {
        if (range.end.isBeforeOrEqual(new vscode.Position(line - 1, 0)))
          line += text.split("\n").length - 1 - (range.end.line - range.start.line);
      }
      this.#typed.set(finding, { line, endLine: finding.endLine && finding.endLine + line - finding.line });
    }
    this.#touch(document.uri);
  }

  #rename(from: vscode.Uri, to: vscode.Uri): void {
    for (const finding of this.#book.all()) {
      if (!finding.files.some((file) => isWithin(from.fsPath, file))) continue;
      finding.files = finding.files.map((file) => moved(file, from.fsPath, to.fsPath));
      stamp(finding);
    }
    this.#touch(to);
  }

  #followFiles(files: readonly string[], created: readonly string[] = []): Promise<void> {
    return this.exclusively(async () => {
      for (const file of files) await this.#followFile(file, created);
    });
  }

  async #followFile(file: string, created: readonly string[] = []): Promise<void> {
    this.#versions.set(file, versionOf(statIfThere(file)));
    const found = await currentSource(file);
    const findings = this.#in(file);
    if (found !== "missing") this.#missing.delete(file);
    if (typeof found === "object") moveTo(findings, snapshotOf(found), unsavedDocument(file) && this.#typed);
    for (const finding of findings) this.#typed.delete(finding);
    if (found !== "missing") return;

    // The whole workspace is searched once. For a while after that, a new file may still be this one.
    const isNews = findings.some(({ outdated }) => !outdated);
    const listed = isNews ? (await this.#reports.indexes()).flatMap((index) => [...index.files()]) : [];
    const [snapshot] = findings.flatMap((finding) => finding.snapshot ?? []).toSorted((a, b) => b.at - a.at);
    const renamed =
      snapshot && (await findMoved(file, snapshot, [...listed, ...(this.#missing.has(file) ? created : [])]));
    for (const finding of this.#in(file)) Object.assign(finding, renamed ? { files: [renamed] } : { outdated: true });
    if (renamed) await this.#followFile(renamed);
    else if (isNews) this.#missing.set(file, Date.now());
  }
}

function filesOf(findings: readonly Finding[]): string[] {
  return [...new Set(findings.flatMap((finding) => fileOf(finding) ?? []))];
}
