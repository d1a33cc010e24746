import { setImmediate as tick } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Job, type Scope } from "../../src/dispatch/job.ts";
import { schedule, type Scheduler } from "../../src/dispatch/schedule.ts";
import { Slots } from "../../src/dispatch/slots.ts";
import { runsOf } from "../../src/run/select.ts";
import { RunStore } from "../../src/run/store.ts";
import { CANCELLED, RUN_CANCELLED } from "../../src/system/abort.ts";

const { group } = fc.letrec<any>((tie) => ({
  group: fc.array(tie("work"), { minLength: 1, maxLength: 4 }),
  work: fc.record({
    newStage: fc.boolean(),
    ticks: fc.nat(4),
    end: fc.constantFrom("ok", "ok", "ok", "failed", "budget", "throw"),
    cancelAfter: fc.option(fc.nat(12), { freq: 2, nil: undefined }).map((at) => (at! % 3 === 0 ? at : undefined)),
    calls: fc.oneof({ maxDepth: 2 }, fc.constant([]), fc.array(tie("group"), { maxLength: 2 })),
  }),
}));

async function ticks(count: number) {
  for (let done = 0; done < count; done++) await tick();
}

test("the scheduler keeps its limit, finishes, and ends every run once, whatever fails or is cancelled", async () => {
  const scenario = [
    fc.array(group, { minLength: 1, maxLength: 3 }),
    fc.integer({ min: 1, max: 4 }),
    fc.option(fc.nat(60)),
  ] as const;
  const property = fc.asyncProperty(...scenario, async (dispatches, limit, cancelAllAfter) => {
    const store = new RunStore();
    const slots = new Slots(() => limit);
    const works = new Map<string, any>();
    const ended: string[] = [];
    const returned = new Map<string, string>();
    let [working, most, reserved] = [0, 0, 0];
    store.subscribe((event) => event.type === "ended" && ended.push(event.runId));

    async function busy(count: number) {
      most = Math.max(most, ++working);
      await ticks(count);
      working--;
    }

    const scheduler: Scheduler = {
      slots,
      reserve() {
        let held = 1;
        reserved++;
        return () => void ((reserved -= held), (held = 0));
      },
      async execute(job, seat) {
        const work = works.get(job.id);
        await busy(work.ticks);
        const scope = { ...job.scope, signal: job.signal };
        const call = (each: any, index: number) =>
          seat.lend(() => run(scope, each, job.run.depth + 1, { runId: job.id, callId: `${index}` }));
        await Promise.allSettled(work.calls.map(call));
        job.signal.throwIfAborted();
        await busy(1);
        if (work.end === "throw") throw new Error("Broken.");
        returned.set(job.id, work.end);
        return { status: work.end };
      },
    };

    async function run(scope: Scope, works_: any[], depth: number, parent?: { runId: string; callId: string }) {
      let stage = 0;
      const jobs = works_.map((work, index) => {
        if (index > 0 && work.newStage) stage++;
        const [id, step] = [`run-${works.size}`, { task: "t", cwd: "." }];
        const job = new Job(store, scope, id, { stage, step } as any);
        works.set(id, work);
        job.emit({ type: "planned", plan: { id, agent: "a", depth, parent, stage, step, budgets: {} } });
        if (work.cancelAfter !== undefined) void ticks(work.cancelAfter).then(() => job.abort(RUN_CANCELLED));
        return job;
      });
      await schedule(scheduler, jobs);

      const runs = runsOf(store.get(scope.dispatchId)!, parent);
      expect(runs.map(({ id }) => id)).toEqual(jobs.map(({ id }) => id));
      for (const [index, { id, stage: own, outcome }] of runs.entries()) {
        const mayStart = runs.every((other) => other.stage >= own || other.outcome?.status === "ok");
        if (returned.has(id)) expect([outcome?.status, mayStart]).toEqual([returned.get(id), true]);
        else if (!jobs[index]!.signal.aborted) expect(outcome?.status).toBe(mayStart ? "failed" : "skipped");
      }
    }

    const everything = new AbortController();
    if (cancelAllAfter !== null) void ticks(cancelAllAfter).then(() => everything.abort(CANCELLED));
    await Promise.all(
      dispatches.map((each, index) => {
        const id = `dispatch-${index}`;
        store.emit(id, { type: "dispatched", plan: { id, title: "", mode: "chain", at: 0 } });
        return run({ dispatchId: id, signal: everything.signal, caps: [], reports: new Map() }, each, 1);
      }),
    );
    await ticks(2);

    expect(most).toBeLessThanOrEqual(limit);
    expect(ended.toSorted()).toEqual([...works.keys()].toSorted());
    expect([slots.free, reserved]).toEqual([limit, 0]);
  });
  await fc.assert(property, { seed: 20270102, numRuns: 200, timeout: 10_000 });
});
