import { expect, test } from "vitest";
import { RunStore } from "../../src/run/store.ts";

const HUGE = "x".repeat(10_000_000);

function record(store: RunStore, id: string, replies: string[]) {
  const step = { agent: "a", task: "t", cwd: "/" };
  store.emit(id, { type: "dispatched", plan: { id, title: "", mode: "single", at: 0 } });
  store.emit(id, { type: "planned", plan: { id, agent: "a", depth: 1, stage: 0, step, budgets: {} } });
  for (const text of replies) store.emit(id, { type: "message", runId: id, blocks: [{ kind: "text", text }] });
  store.emit(id, { type: "ended", runId: id, at: 0, outcome: { status: "ok" } });
  return store.get(id)!.runs[0]!;
}

test("of a run's huge replies, only the last is kept whole", () => {
  const { items, output } = record(new RunStore(), "a", ["y".repeat(400_000), HUGE, HUGE, HUGE]);
  const texts = items.map((item) => ("text" in item ? item.text : ""));
  expect(texts.map(({ length }) => length)).toEqual([400_000, 65_562, 65_562, HUGE.length]);
  expect(texts[1]).toMatch(/\[9934464 more characters\]$/);
  expect(output).toHaveLength(HUGE.length);
});

test("finished dispatches leave memory by their number and by their size", () => {
  const kept = (reply: string) => {
    const store = new RunStore();
    for (let id = 0; id < 12; id++) record(store, `${id}`, [reply]);
    return store.recent().map(({ id }) => Number(id));
  };
  expect(kept("Done.")).toEqual([3, 4, 5, 6, 7, 8, 9, 10, 11]);
  expect(kept(HUGE)).toEqual([10, 11]);
});
