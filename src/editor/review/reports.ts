import { join } from "node:path";
import * as vscode from "vscode";
import type { FileIndex } from "../../findings/file-index.ts";
import { Listings } from "../../findings/listings.ts";
import { type Reading, readReport } from "../../findings/report.ts";
import type { Places } from "../../findings/places.ts";
import { filesTouched, roleOf } from "../../findings/run-files.ts";
import { RunRecord } from "../../findings/run-record.ts";
import { type Snapshot, snapshotOf } from "../../findings/snapshot.ts";
import { messageOf } from "../../protocol/errors.ts";
import { findRun } from "../../run/select.ts";
import type { RunState } from "../../run/state.ts";
import { paced, type Work } from "../../system/pace.ts";
import { isWithin } from "../../system/paths.ts";
import { setRecent } from "../../system/recent.ts";
import { dispatchFolder } from "../../system/storage.ts";
import type { Services } from "../services.ts";

const RECORDS_KEPT = 64;
/** The panel, chat and the run's result all ask about a reply within moments of each other. */
const READING_KEPT_MS = 2000;
const MAY_NAME_A_FILE = /[./\\][^\s.]|[:#(]L?\d|`|[a-z]file\b|[A-Z]{5}/;

export function foldersOnDisk(): Places["folders"] {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  return folders.map(({ name, uri }) => ({ name, path: uri.fsPath }));
}

/** Reads what runs write against this workspace, and remembers what their links meant at the time. */
export class Reports {
  readonly listings = new Listings(() => vscode.workspace.isTrusted);
  readonly #services: Pick<Services, "store" | "storage" | "log">;
  readonly #records = new Map<string, Promise<RunRecord>>();
  readonly #recent = new Set<{ runId: string; text: string; reading: Promise<Reading> }>();

  constructor(services: Pick<Services, "store" | "storage" | "log">) {
    this.#services = services;
  }

  /** Only a run that is in memory, as one on screen always is. */
  locate(runId: string): { dispatchId: string; run: RunState } | undefined {
    for (const dispatch of this.#services.store.recent()) {
      const run = findRun(dispatch, runId);
      if (run) return { dispatchId: dispatch.id, run };
    }
    return undefined;
  }

  record(dispatchId: string, runId: string): Promise<RunRecord> {
    const file = join(dispatchFolder(this.#services.storage, dispatchId), `links-${runId}.jsonl`);
    const record = this.#records.get(file) ?? RunRecord.open(file);
    setRecent(this.#records, file, record, RECORDS_KEPT);
    return record;
  }

  /** Lists the workspace while the model is still writing. */
  prepare(run: RunState): void {
    for (const root of rootsOf(run.step.cwd)) this.listings.prepare(root);
  }

  indexes(home?: string): Promise<FileIndex[]> {
    return Promise.all(rootsOf(home).map((root) => this.listings.indexOf(root)));
  }

  read(text: string, run: RunState): Promise<Reading> {
    for (const each of this.#recent) if (each.runId === run.id && each.text === text) return each.reading;
    const entry = { runId: run.id, text, reading: this.#readAfresh(text, run) };
    this.#recent.add(entry);
    const forget = (): void => void setTimeout(() => this.#recent.delete(entry), READING_KEPT_MS).unref();
    void entry.reading.then(forget, forget);
    return entry.reading;
  }

  async #readAfresh(text: string, run: RunState): Promise<Reading> {
    if (!MAY_NAME_A_FILE.test(text)) return { links: [], references: [], findings: [], sources: new Map() };
    const places = { cwd: run.cwd, home: run.step.cwd, folders: foldersOnDisk(), touched: filesTouched(run) };
    const reading = await readReport(text, places, await this.indexes(places.home), roleOf(run));
    // The files of today say nothing of what an old text meant.
    if (run.phase !== "ended" && reading.links.length > 0) {
      this.#remember(text, run.id, reading).catch((error: unknown) => {
        this.#services.log.warn(`Could not store the links of a reply: ${messageOf(error)}`);
      });
    }
    return reading;
  }

  async #remember(text: string, runId: string, { links, sources }: Reading): Promise<void> {
    const dispatchId = this.locate(runId)?.dispatchId;
    if (dispatchId === undefined) return;
    const record = await this.record(dispatchId, runId);
    const snapshots = await paced(snapshotsOf(sources));
    if (this.#services.store.get(dispatchId)) await record.addText(text, links, snapshots);
  }
}

function* snapshotsOf(sources: Reading["sources"]): Work<Record<string, Snapshot>> {
  const snapshots: Record<string, Snapshot> = {};
  for (const [file, source] of sources) {
    snapshots[file] = snapshotOf(source);
    yield;
  }
  return snapshots;
}

/** The workspace's folders, and a run's own if that is outside them. None is inside another. */
function rootsOf(home: string | undefined): string[] {
  const folders = foldersOnDisk().map(({ path }) => path);
  const roots = [...new Set([...folders, ...(home === undefined ? [] : [home])])];
  return roots.filter((root) => !folders.some((folder) => folder !== root && isWithin(folder, root)));
}
