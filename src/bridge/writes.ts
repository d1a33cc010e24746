import { hash } from "node:crypto";
import { readFile, realpath, stat } from "node:fs/promises";
import * as z from "zod/mini";
import { messageOf } from "../protocol/errors.ts";
import { toolCanWrite } from "../protocol/tools.ts";
import { settleFile } from "./file-argument.ts";
import type { Bridge } from "./state.ts";

/** Kept in the session, so that a follow-up in a later process still knows what the run has seen. */
const SEEN_ENTRY = "subagents-for-pi/seen";
const seenSchema = z.object({ file: z.string(), stamp: z.string() });
type Seen = z.infer<typeof seenSchema>;
const LARGEST_HASHED = 16 * 1024 * 1024;

/** Tells the host of each call that can write, and refuses to overwrite a file that changed since the run read it. */
export function guardWrites(bridge: Bridge): void {
  const { pi, host } = bridge;
  const stamps = new Map<string, string>();
  /** For each call, what the run will know of a file if the call succeeds. */
  const learning = new Map<string, () => Promise<Seen | undefined>>();
  const announced = new Set<string>();

  pi.on("session_start", (_event, ctx) => {
    for (const entry of ctx.sessionManager.getEntries()) {
      const seen = entry.type === "custom" && entry.customType === SEEN_ENTRY && seenSchema.safeParse(entry.data).data;
      if (seen) stamps.set(seen.file, seen.stamp);
    }
  });

  pi.on("tool_call", async (event, ctx) => {
    if (!bridge.binding?.canWrite) return undefined;
    const { toolName: tool, toolCallId: callId } = event;
    const path = settleFile(event, ctx.cwd);
    if (toolCanWrite(tool)) {
      try {
        await host.call("beforeWrite", { callId, tool, path });
      } catch (error) {
        return { block: true, reason: messageOf(error) };
      }
      announced.add(callId);
    }
    if (path === undefined) return undefined;

    const now = await look(path);
    const stale = now !== undefined && (stamps.get(now.file) ?? now.stamp) !== now.stamp;
    if (tool === "read") learning.set(callId, async () => now);
    else if (!stale) learning.set(callId, () => look(path));
    else if (tool === "write") {
      return { block: true, reason: `${path} has changed since you last read it. Read it again, then write it.` };
    }
    return undefined;
  });

  // Unlike `tool_result`, this also follows a call that was blocked.
  pi.on("tool_execution_end", async ({ toolCallId: callId, isError }) => {
    const seen = isError ? undefined : await learning.get(callId)?.();
    learning.delete(callId);
    if (seen && stamps.get(seen.file) !== seen.stamp) {
      stamps.set(seen.file, seen.stamp);
      pi.appendEntry(SEEN_ENTRY, seen);
    }
    if (announced.delete(callId)) await host.call("afterWrite", { callId });
  });
}

async function look(path: string): Promise<Seen | undefined> {
  try {
    const file = await realpath(path);
    const stats = await stat(file);
    const hashable = stats.isFile() && stats.size <= LARGEST_HASHED;
    return { file, stamp: hashable ? hash("sha1", await readFile(file)) : `${stats.size}:${stats.mtimeMs}` };
  } catch {
    return undefined;
  }
}
