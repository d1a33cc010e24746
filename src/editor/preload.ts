import { setTimeout as delay } from "node:timers/promises";
import type { Services } from "./services.ts";

const PAUSE_MS = 20;

/** Loads, a piece at a time and after activation, the code and the user's agents that a window's first run would otherwise wait for. */
export function preload({ log, catalog }: Pick<Services, "log" | "catalog">): void {
  const pieces = [() => import("execa"), () => import("which"), () => catalog.list(undefined)];
  const loadAll = async (): Promise<void> => {
    for (const load of pieces) await delay(PAUSE_MS, undefined, { ref: false }).then<unknown>(load);
  };
  loadAll().catch((error: Error) => log.error(error));
}
