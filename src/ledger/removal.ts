import { lstat, rm } from "node:fs/promises";
import { join, sep } from "node:path";
import { SubagentError } from "../protocol/errors.ts";
import type { RunStore } from "../run/store.ts";
import { ifMissing, namesIn, statOf } from "../system/files.ts";
import { dispatchFolder, outlineFile, sessionsFolder } from "../system/storage.ts";
import type { History } from "./history.ts";
import { readOutline } from "./outline-reader.ts";

/** A file that no outline accounts for may be a run's that has only just begun, unless it is older than this. */
const STRAY_AGE_MS = 60 * 60_000;

/** What Clear History would remove. */
export interface Clearance {
  ids: string[];
  /** Sessions that no dispatch names. */
  strays: string[];
  bytes: number;
  /** How many dispatches stay, as they are live in some window. */
  live: number;
}

/** The outline goes last, so that an attempt that fails halfway can be made again. */
export async function removeDispatch(storage: string, id: string, sessions: Iterable<string>): Promise<void> {
  for (const session of ownSessions(storage, sessions)) await rm(session, { force: true });
  await rm(dispatchFolder(storage, id), { recursive: true, force: true, maxRetries: 3 });
}

export async function planClearance(storage: string, store: RunStore, history: History): Promise<Clearance> {
  history.flush();
  const plan: Clearance = { ids: [], strays: [], bytes: 0, live: 0 };
  const folder = sessionsFolder(storage);
  const unnamed = new Set((await namesIn(folder)).map((name) => join(folder, name)));

  for (const id of await history.ids()) {
    const outline = await readOutline(storage, id);
    const sessions = ownSessions(storage, outline?.sessions ?? []);
    for (const session of sessions) unnamed.delete(session);
    if (outline?.liveIn || store.live().some((live) => live.id === id)) plan.live++;
    else if (outline || store.get(id) || (await isAbandoned(storage, id))) {
      plan.ids.push(id);
      for (const path of [dispatchFolder(storage, id), ...sessions]) plan.bytes += await sizeOf(path);
    }
  }
  for (const { runs } of store.live()) for (const { session = "" } of runs) unnamed.delete(session);
  for (const path of unnamed) {
    if (!(await isOld(path))) continue;
    plan.strays.push(path);
    plan.bytes += await sizeOf(path);
  }
  return plan;
}

/** Passes over a dispatch that has been continued since the plan was made. */
export async function clear(plan: Clearance, remove: (id: string) => Promise<void>): Promise<void> {
  for (const id of plan.ids) {
    await remove(id).catch((error: unknown) => {
      if (!(error instanceof SubagentError)) throw error;
    });
  }
  for (const path of plan.strays) await rm(path, { recursive: true, force: true });
}

/** Whatever an outline says, nothing outside our own folder is deleted. */
function ownSessions(storage: string, sessions: Iterable<string>): string[] {
  return [...sessions].filter((session) => session.startsWith(sessionsFolder(storage) + sep));
}

async function isAbandoned(storage: string, id: string): Promise<boolean> {
  return (await isOld(dispatchFolder(storage, id))) && isOld(outlineFile(storage, id));
}

async function isOld(path: string): Promise<boolean> {
  return Date.now() - ((await statOf(path))?.mtimeMs ?? 0) > STRAY_AGE_MS;
}

async function sizeOf(path: string): Promise<number> {
  const stats = await lstat(path).catch(ifMissing);
  if (!stats?.isDirectory()) return stats?.size ?? 0;
  let bytes = 0;
  for (const name of await namesIn(path)) bytes += await sizeOf(join(path, name));
  return bytes;
}
