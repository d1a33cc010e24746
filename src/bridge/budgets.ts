import type { Advice } from "../protocol/bridge.ts";
import type { Bridge } from "./state.ts";

const ADVICE = { customType: "subagents-for-pi/budget", display: true };

/**
 * Lets no request out without the host's leave, as only the host knows what the whole dispatch has spent. Returns the
 * function that begins the run, whose first request the host has already allowed.
 */
export function enforceBudgets(bridge: Bridge): (advice: Advice) => void {
  const { pi, host } = bridge;
  let allowedAhead = false;
  let answered = false;

  async function mayRequest(kind: "turn" | "summary" | "other"): Promise<boolean> {
    return bridge.phase === "running" && (await host.call("permit", kind).catch(() => false));
  }

  /** The tool guard hides the tools. Deactivating them would be stored in the session, and outlast this process. */
  function follow({ lastTurn }: Advice): void {
    bridge.lastTurn ||= lastTurn;
  }

  pi.on("turn_start", async (_event, ctx) => {
    if (allowedAhead) allowedAhead = false;
    else if (!(await mayRequest("turn"))) ctx.abort();
  });

  pi.on("turn_end", async ({ message, toolResults, entries }, ctx) => {
    const goesOn = toolResults.length > 0 || ctx.hasPendingMessages();
    answered = !goesOn && message.role === "assistant" && message.stopReason === "stop";
    if (!goesOn || bridge.phase !== "running") return undefined;
    const advice = await host.call("advise", undefined);
    follow(advice);
    if (!advice.message) return undefined;
    return { entries: [...entries, { type: "custom_message", content: advice.message, ...ADVICE }] };
  });

  // A summary after the final answer would be paid for and never read.
  pi.on("session_before_compact", async () => {
    if (answered || !(await mayRequest("summary"))) return { cancel: true };
    allowedAhead = false;
    return undefined;
  });

  pi.on("cache_warming_decision", async () =>
    !answered && (await mayRequest("other")) ? undefined : { action: "stop" },
  );

  return (advice) => {
    allowedAhead = true;
    answered = false;
    follow(advice);
    if (advice.message) pi.sendMessage({ content: advice.message, ...ADVICE }, { deliverAs: "nextTurn" });
  };
}
