import { setTimeout as delay } from "node:timers/promises";
import type { Services } from "./services.ts";

const PAUSE_MS = 100;

/** Loads, a piece at a time and after activation, the code that a window's first run would otherwise wait for. */
export function preload({ log }: Pick<Services, "log">): void {
  const pieces = [
    () => import("execa"),
    () => import("../agents/scan.ts"),
    () => import("../agents/parse.ts"),
    () => import("which"),
  ];
  const loadAll = async (): Promise<void> => {
    for (const load of pieces) await delay(PAUSE_MS, undefined, { ref: false }).then<unknown>(load);
  };
  loadAll().catch((error: Error) => log.error(error));
}
