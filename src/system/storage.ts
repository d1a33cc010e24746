// Where things are in a workspace's storage folder.
import { randomUUID } from "node:crypto";
import { join } from "node:path";

export const JOURNAL_SUFFIX = ".jsonl";

export function journalsFolder(storage: string): string {
  return join(storage, "journals");
}

export function journalFile(storage: string, windowId: string): string {
  return join(journalsFolder(storage), windowId + JOURNAL_SUFFIX);
}

export function digestFile(storage: string): string {
  return join(storage, "digest.jsonl");
}

export function sessionsFolder(storage: string): string {
  return join(storage, "sessions");
}

export function dispatchesFolder(storage: string): string {
  return join(storage, "dispatches");
}

/** Short, sorted by time, and safe as a file name. */
export function newId(): string {
  return `${Date.now().toString(36)}-${randomUUID().slice(0, 8)}`;
}

/** Ids come from pages and commands, and become folder names. */
export function isDispatchId(id: string): boolean {
  return /^[\w-]+$/.test(id);
}

/** Whatever is in this folder is deleted with the dispatch. */
export function dispatchFolder(storage: string, dispatchId: string): string {
  return join(dispatchesFolder(storage), dispatchId);
}

export function outlineFile(storage: string, dispatchId: string): string {
  return join(dispatchFolder(storage, dispatchId), "outline.jsonl");
}
