import type { hostMethods } from "../protocol/bridge.ts";
import { messageOf } from "../protocol/errors.ts";
import type { Handlers } from "../protocol/peer.ts";
import type { Job } from "./job.ts";
import type { Ports, RunHooks, WritingCall } from "./ports.ts";

type Served = Pick<Handlers<typeof hostMethods>, "beforeWrite" | "afterWrite" | "tool" | "complete">;

export type Delegate = (request: unknown, callId: string, signal: AbortSignal) => Promise<string>;

/** Serves what a child asks of the host. `finish` ends whatever is still open, and waits for it. */
export function serveChild(
  ports: Pick<Ports, "hooks" | "editor" | "log">,
  job: Job,
  delegate: Delegate,
): { handlers: Served; finish(): Promise<void> } {
  const over = new AbortController();
  const pending = new Set<Promise<unknown>>();
  const writing = new Map<string, { call: WritingCall; hooks: RunHooks[] }>();

  function track<T>(work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = work.catch(() => undefined).then(() => pending.delete(settled));
    pending.add(settled);
    return work;
  }

  async function beforeWrite(call: WritingCall): Promise<void> {
    const told: RunHooks[] = [];
    writing.set(call.callId, { call, hooks: told });
    try {
      for (const hooks of ports.hooks()) {
        await hooks.beforeWrite?.(job.context(), call);
        told.push(hooks);
      }
    } catch (error) {
      await afterWrite(call);
      throw error;
    }
  }

  async function afterWrite({ callId }: { callId: string }): Promise<void> {
    const open = writing.get(callId);
    if (!open) return;
    writing.delete(callId);
    for (const hooks of open.hooks) {
      await hooks.afterWrite?.(job.context(), open.call).catch((error: unknown) => warn(ports, job, error));
    }
  }

  const during = (signal: AbortSignal): AbortSignal => AbortSignal.any([job.signal, over.signal, signal]);
  return {
    handlers: {
      beforeWrite: (call) => track(beforeWrite(call)),
      afterWrite: (call) => track(afterWrite(call)),
      complete: (request, stream) => ports.editor.complete(request, { ...stream, signal: during(stream.signal) }),
      tool: ({ name, callId, args }, stream) => {
        const signal = during(stream.signal);
        const tool = job.spec.hostTools.find((each) => each.name === name);
        if (tool) return tool.execute(args, job.context(signal));
        if (!job.spec.agent.allowSubagents) throw new Error(`${name} is not one of this agent's tools.`);
        return track(delegate(args, callId, signal));
      },
    },
    finish: async () => {
      over.abort();
      await Promise.all(pending);
      for (const callId of writing.keys()) await afterWrite({ callId });
    },
  };
}

/** A fault in recording or reporting does not undo the run's work, but the user must know of it. */
export function warn({ log }: Pick<Ports, "log">, job: Job, error: unknown): void {
  log(error instanceof Error ? (error.stack ?? error.message) : String(error));
  job.emit({ type: "notice", runId: job.id, level: "warning", text: messageOf(error) });
}
