import { messageOf } from "../../protocol/errors.ts";
import type { Link } from "../../protocol/links.ts";
import { findRun } from "../../run/select.ts";
import type { Item, RunState } from "../../run/state.ts";
import type { Links, Services } from "../services.ts";
import { SHOWN } from "./abridge.ts";

/** Finds the links of a dispatch's finished texts, present and to come, one text at a time and the newest first. */
export function watchLinks(
  { store, log }: Pick<Services, "store" | "log">,
  links: Links,
  dispatchId: string,
): { dispose(): void } {
  const seen = new WeakSet<Item>();
  const waiting: { run: RunState; index: number; text: string }[] = [];
  let working = false;

  function enqueue(run: RunState): void {
    for (const [index, item] of run.items.entries()) {
      if (item.kind !== "text" || item.draft !== undefined || item.links || seen.has(item)) continue;
      seen.add(item);
      waiting.push({ run, index, text: item.text });
    }
    if (!working) void work();
  }

  async function work(): Promise<void> {
    working = true;
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const found = await links.find(next.text.slice(0, SHOWN.reply), next.run).catch((error: unknown): Link[] => {
        log.warn(`Could not find the links of a reply: ${messageOf(error)}`);
        return [];
      });
      if (found.length > 0)
        store.emit(dispatchId, { type: "links", runId: next.run.id, item: next.index, links: found });
    }
    working = false;
  }

  store.get(dispatchId)?.runs.forEach(enqueue);
  const subscription = store.subscribe((event, dispatch) => {
    if (dispatch.id !== dispatchId || (event.type !== "message" && event.type !== "ended")) return;
    const run = findRun(dispatch, event.runId);
    if (run) enqueue(run);
  });
  return {
    dispose() {
      subscription.dispose();
      waiting.length = 0;
    },
  };
}
