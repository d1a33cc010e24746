import { hostname } from "node:os";
import * as z from "zod";
import { isAlive } from "../system/processes.ts";
import { newId } from "../system/storage.ts";

/** A window touches its journal this often while it has live runs. */
export const HEARTBEAT_MS = 5000;
const SILENCE_MS = 60_000;

/** One life of one window's extension host. A reload makes another. */
export const windowSchema = z.object({
  id: z.string().regex(/^[\w-]+$/),
  pid: z.int().positive(),
  host: z.string(),
  /** The workspace's name, for people. */
  workspace: z.string(),
});
export type WindowInfo = z.infer<typeof windowSchema>;

export function thisWindow(workspace: string): WindowInfo {
  return { id: newId(), pid: process.pid, host: hostname(), workspace };
}

/** True only when it is certain, which it never is of a process on another machine. */
export function hasExited(window: WindowInfo | undefined): boolean {
  return window?.host === hostname() && !isAlive(window.pid);
}

/** Covers what a process id cannot: one that was reused, and storage that machines share. */
export function hasFallenSilent(touchedAt: number): boolean {
  return Date.now() - touchedAt > SILENCE_MS;
}
