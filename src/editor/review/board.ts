import { existsSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import { Book } from "../../findings/book.ts";
import { type Finding, fileOf, stamp, titleOf } from "../../findings/finding.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { FindingRow } from "../../protocol/findings.ts";
import { headline } from "../../run/format.ts";
import { findRun } from "../../run/select.ts";
import { formatPlace } from "../../run/tool-line.ts";
import { dispatchFolder } from "../../system/storage.ts";
import type { Services } from "../services.ts";
import { shownPath } from "./code.ts";
import { Marks } from "./marks.ts";
import type { Reports } from "./reports.ts";
import { Tracker } from "./tracker.ts";

/** A move need not be stored at once: the stored place still leads to it. */
const SAVE_MOVES_MS = 3000;

export function placeOf(finding: Finding): string {
  const file = fileOf(finding);
  return formatPlace({ ...finding, path: file ? shownPath(file) : basename(finding.files[0] ?? "") });
}

/** The workspace's findings in this window: loads and stores them, and keeps every surface in step. */
export class Board implements vscode.Disposable {
  readonly book: Book;
  readonly tracker: Tracker;
  readonly #services: Pick<Services, "store" | "storage" | "log">;
  readonly #reports: Reports;
  #marks: Marks | undefined;
  #watching: vscode.Disposable | undefined;
  #loading: Promise<void> | undefined;
  #isLoaded = false;
  #saveTimer: NodeJS.Timeout | undefined;

  constructor(services: Pick<Services, "store" | "storage" | "log">, reports: Reports) {
    const { store, storage } = services;
    this.#services = services;
    this.#reports = reports;
    this.book = new Book(storage, (id) => store.get(id) !== undefined || existsSync(dispatchFolder(storage, id)));
    this.tracker = new Tracker(this.book, reports, (done) => void this.#afterMoves(done));
  }

  get isLoaded(): boolean {
    return this.#isLoaded;
  }

  load(): Promise<void> {
    return (this.#loading ??= this.sync().then(() => void (this.#isLoaded = true)));
  }

  /** Files are watched only once there is a reason to. */
  watch(): void {
    this.#watching ??= this.tracker.watch();
  }

  findingOf(thread: unknown): Finding | undefined {
    return this.book.get(this.#marks?.findingOf(thread) ?? "");
  }

  /** Exchanges findings with the storage, and so with other windows. Never rejects. */
  async sync(): Promise<void> {
    try {
      await this.tracker.follow(await this.book.sync());
    } catch (error) {
      this.#services.log.error(`Could not store or load the findings: ${messageOf(error)}`);
    }
    await this.show();
  }

  async change(findings: readonly Finding[], change: Partial<Finding>): Promise<void> {
    for (const finding of findings) stamp(Object.assign(finding, change));
    await this.sync();
  }

  async show(): Promise<void> {
    const findings = this.book.all();
    if (findings.length > 0) {
      this.watch();
      this.#marks ??= new Marks();
    }
    this.#marks?.show(findings);
    const listing = new Set(findings.flatMap(({ reports }) => reports.map(({ runId }) => runId)));
    for (const { id, runs } of this.#services.store.recent()) {
      for (const run of runs) if (run.findings || listing.has(run.id)) await this.publish(id, run.id);
    }
  }

  /** Tells the panel and chat of a run's findings, if they have changed. */
  async publish(dispatchId: string, runId: string): Promise<void> {
    const { store } = this.#services;
    const { leftOut } = await this.#reports.record(dispatchId, runId);
    const rows = this.book.all().flatMap((finding) => {
      const report = finding.reports.find((each) => each.runId === runId);
      return report ? [toRow(finding, report.news)] : [];
    });
    const view = { rows, ...leftOut };
    const shown = findRun(store.get(dispatchId), runId)?.findings ?? { rows: [], skipped: [], unlisted: 0 };
    if (JSON.stringify(view) !== JSON.stringify(shown)) store.emit(dispatchId, { type: "findings", runId, view });
  }

  dispose(): void {
    clearTimeout(this.#saveTimer);
    this.#watching?.dispose();
    this.#marks?.dispose();
  }

  async #afterMoves(done: Promise<unknown>): Promise<void> {
    await done.catch((error: unknown) =>
      this.#services.log.error(`Could not follow the findings: ${messageOf(error)}`),
    );
    await this.show();
    clearTimeout(this.#saveTimer);
    this.#saveTimer = setTimeout(() => void this.sync(), SAVE_MOVES_MS);
  }
}

function toRow(finding: Finding, news: FindingRow["news"]): FindingRow {
  const { id, severity, unconfirmed, dismissed, outdated } = finding;
  const state = dismissed ? "dismissed" : outdated ? "outdated" : fileOf(finding) ? "open" : "unplaced";
  return { id, severity, title: headline(titleOf(finding), 300), place: placeOf(finding), state, unconfirmed, news };
}
