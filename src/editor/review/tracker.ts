import * as vscode from "vscode";
import type { Book } from "../../findings/book.ts";
import { type Finding, fileOf, moveTo, stamp } from "../../findings/finding.ts";
import { findMoved, snapshotOf } from "../../findings/snapshot.ts";
import type { Lines } from "../../findings/source.ts";
import { isWithin, moved } from "../../system/paths.ts";
import { Turns } from "../../system/turns.ts";
import { currentSource, unsavedDocument } from "./code.ts";
import type { Reports } from "./reports.ts";

/** Long enough for both halves of a rename on disk to have arrived. */
const SETTLE_MS = 120;
const RENAME_MS = 1000;

/** Keeps findings on their code as it is typed in, changed on disk or renamed. */
export class Tracker {
  readonly #book: Book;
  readonly #reports: Reports;
  readonly #onMoved: (done: Promise<unknown>) => void;
  /** Where typing has taken a finding since it was last placed, which tells apart lines that look alike. */
  readonly #typed = new Map<Finding, Lines>();
  readonly #stale = new Set<string>();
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
    return vscode.Disposable.from(
      watcher,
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
    const files = new Set(findings.flatMap((finding) => fileOf(finding) ?? []));
    return this.exclusively(async () => {
      for (const file of files) await this.#followFile(file);
    });
  }

  /** For work that moves findings, so that none is moved by two at once. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.take(work);
  }

  #in(file: string): Finding[] {
    return this.#book.all().filter((finding) => fileOf(finding) === file);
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
    const files = new Set(this.#book.all().flatMap((finding) => fileOf(finding) ?? []));
    const due = [...files].filter(
      (file) =>
        (created.length > 0 && this.#missing.has(file)) ||
        paths.length > 500 ||
        paths.some((path) => isWithin(path, file)),
    );
    if (due.length === 0) return;
    this.#onMoved(
      this.exclusively(async () => {
        for (const file of due) await this.#followFile(file, created);
      }),
    );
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

  async #followFile(file: string, created: readonly string[] = []): Promise<void> {
    const found = await currentSource(file);
    const findings = this.#in(file);
    if (found !== "missing") this.#missing.delete(file);
    if (typeof found === "object") moveTo(findings, snapshotOf(found), unsavedDocument(file) && this.#typed);
    for (const finding of findings) this.#typed.delete(finding);
    if (found !== "missing") return;

    // The whole workspace is searched once. For a moment after that, a new file may still be this one.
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
