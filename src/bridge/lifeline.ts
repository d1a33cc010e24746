import { writeSync } from "node:fs";
import { sweepStraysSync } from "../pi/strays.ts";
import { MARKER_VARIABLE } from "../protocol/bridge.ts";
import type { Bridge } from "./state.ts";

const PROBE_MS = 1000;
/** For pi and its extensions to shut down. The host waits longer than this before it kills. */
const SHUTDOWN_MS = 2000;

/** Ends this process, and what its commands left running, once the host has closed it or has died. */
export function followHost(bridge: Bridge): void {
  process.stdin.once("end", () => {
    // pi's shutdown waits for our handlers, so they must not wait for the host.
    bridge.host.close(new Error("The editor has gone."));
    setTimeout(() => process.exit(1), SHUTDOWN_MS).unref();
  });

  // pi reads its input only once it has booted. Until then, only a failed write shows that the host has gone.
  const probe = setInterval(() => {
    if (process.stdin.readableFlowing) return clearInterval(probe);
    try {
      writeSync(process.stderr.fd, "\n");
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") process.exit(1);
    }
  }, PROBE_MS).unref();

  // Not `session_shutdown`, which pi skips when it crashes or cannot write to the host.
  process.once("exit", (code) => {
    const marker = process.env[MARKER_VARIABLE];
    const mayHaveRunCommands = bridge.phase !== "spare" && bridge.binding?.canWrite;
    if (marker && (code !== 0 || mayHaveRunCommands)) sweepStraysSync(marker);
  });
}
