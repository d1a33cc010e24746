import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { SHOWN } from "../../src/editor/panel/abridge.ts";
import { Feed } from "../../src/editor/panel/feed.ts";
import { watchLinks } from "../../src/editor/panel/linker.ts";
import { endingOf, statusLine } from "../../src/editor/status/wording.ts";
import { isCut } from "../../src/run/cut.ts";
import { reduce } from "../../src/run/reducer.ts";
import { RunStore } from "../../src/run/store.ts";
import { describeCall } from "../../src/run/tool-line.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watched({ task = "Look", title = "Look" } = {}) {
  const store = new RunStore();
  const emit = (event) => store.emit("d", { runId: "a", ...event });
  emit({ type: "dispatched", plan: { id: "d", title, mode: "parallel", at: 0 } });
  for (const id of ["a", "b"]) {
    emit({ type: "planned", plan: { id, agent: "scout", depth: 1, stage: 0, step: { task, cwd: "/" }, budgets: {} } });
  }
  const page = { state: undefined, messages: [] };
  const feed = new Feed(store, "d", (message) => {
    page.messages.push(message);
    page.state = message.type === "snapshot" ? message.dispatch : message.events.reduce(reduce, page.state);
  });
  feed.start();
  return { store, emit, feed, page, items: () => (vi.runAllTimers(), page.state.runs[0].items) };
}

const say = (text) => ({ type: "message", blocks: [{ kind: "text", text }] });
const delta = (text, runId = "a") => ({ type: "delta", runId, index: 0, kind: "text", text });

test("the page ends with the host's state, however events, frames and hiding interleave", () => {
  const runId = fc.constantFrom("a", "b");
  const callId = fc.constantFrom("1", "2");
  const text = fc.string({ maxLength: 3 });
  const step = fc.oneof(
    fc.record({ type: fc.constant("delta"), runId, index: fc.nat(1), kind: fc.constant("text"), text }),
    fc.record({ runId, text }).map((it) => ({ ...say(it.text), runId: it.runId })),
    fc.record({ type: fc.constant("tool-call"), runId, callId, name: fc.constant("ls"), args: fc.constant({}) }),
    fc.record({ type: fc.constant("tool-output"), runId, callId, output: text, state: fc.constant("ok") }),
    fc.constantFrom("frame", "start", "stop"),
  );
  fc.assert(
    fc.property(fc.array(step, { maxLength: 60, size: "max" }), (steps) => {
      const { store, emit, feed, page } = watched();
      for (const each of steps) {
        if (each === "frame") vi.advanceTimersByTime(16);
        else if (typeof each === "string") feed[each]();
        else emit(each);
      }
      if (steps.findLast((each) => each === "start" || each === "stop") === "stop") feed.start();
      vi.runAllTimers();
      expect(page.state).toEqual(store.get("d"));
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a frame's deltas travel as one event for each run", () => {
  const { emit, page } = watched();
  for (let ms = 0; ms < 160; ms++) {
    emit(delta("x"));
    emit(delta("y", "b"));
    vi.advanceTimersByTime(1);
  }
  vi.runAllTimers();
  const batches = page.messages.slice(1);
  expect(batches.length).toBeLessThanOrEqual(11);
  expect(batches.every(({ events }) => events.length === 2)).toBe(true);
  expect(page.state.runs.map(({ items }) => items[0].text)).toEqual(["x".repeat(160), "y".repeat(160)]);
});

test("a 1 MB reply arrives whole, and a 60 MB reply to an 8 MB task is cut", () => {
  const task = "t".repeat(8 << 20);
  const { emit, feed, page, items } = watched({ task });
  emit(say("r".repeat(1 << 20)));
  expect(items()[0].text).toHaveLength(1 << 20);

  emit({ type: "prompt", text: task });
  for (let sent = 0; sent < 60; sent++) emit(delta("x".repeat(1 << 20)));
  const streamed = items()[2].text;
  expect([streamed.length, isCut(streamed)]).toEqual([SHOWN.reply + 1, true]);
  emit(say("x".repeat(60 << 20)));
  expect(items()[2].text === streamed).toBe(true);
  feed.start();
  expect(Math.max(...page.messages.map((message) => JSON.stringify(message).length))).toBeLessThan(2_600_000);
});

test("the page holds a bounded part of many long replies", () => {
  const { emit, items } = watched();
  for (let turn = 0; turn < 40; turn++) {
    emit(say("x".repeat(1 << 20)));
    expect(JSON.stringify(items()).length).toBeLessThan(2.2 * SHOWN.replies);
  }
  expect(items().at(-1).text).toHaveLength(1 << 20);
});

test("a tool's result is sent once the reader opens it, and from then on", () => {
  const { emit, feed, items } = watched();
  const output = "line\n".repeat(10_000);
  emit({ type: "tool-call", callId: "1", name: "write", args: { path: "a", content: "x".repeat(1 << 20) } });
  emit({ type: "tool-output", callId: "1", output, state: "running" });
  expect(JSON.stringify(items()).length).toBeLessThan(5000);
  feed.expand("a", "1");
  expect(items()[0].output).toBe(output);
  emit({ type: "tool-output", callId: "1", output: `${output}more`, state: "ok" });
  feed.start();
  expect(items()[0].output).toBe(`${output}more`);
});

test("each finished text is searched for links once, a cut-off one too", async () => {
  const { store, emit, items } = watched();
  const find = vi.fn(async (text) => (text === "none" ? [] : [{ files: [`/${text}`], start: 0, end: 1 }]));
  emit(say("a.ts"));
  watchLinks({ store }, { find }, "d");
  emit(say("none"));
  emit(delta("b.ts"));
  await vi.runAllTimersAsync();
  expect(find).toHaveBeenCalledTimes(2);
  emit({ type: "ended", at: 1, outcome: { status: "cancelled" } });
  await vi.runAllTimersAsync();
  expect(find).toHaveBeenCalledTimes(3);
  expect(items().map(({ links }) => links?.[0].files[0])).toEqual(["/a.ts", undefined, "/b.ts"]);
});

test("the status bar puts a question before what is running", () => {
  const { store, emit } = watched();
  const start = { type: "started", at: 0, model: "m", contextWindow: 1, session: "s", cwd: "/", budgets: {} };
  emit(start);
  expect(statusLine(store.live(), undefined).text).toBe("$(loading~spin) scout");
  emit({ ...start, runId: "b" });
  expect(statusLine(store.live(), undefined).text).toBe("$(loading~spin) 2 agents");
  emit({ type: "asked", runId: "b", question: { id: "q", kind: "confirm", title: "Sure?" } });
  expect(statusLine(store.live(), undefined)).toMatchObject({ urgent: true, target: ["d", "b"] });
  expect(statusLine([], undefined)).toBeUndefined();
});

test("an ending names a failure among successes, and holds no link or icon", () => {
  const bait = "[click](command:x) $(bug)";
  const { store, emit } = watched({ title: bait });
  emit({ type: "ended", at: 1, outcome: { status: "ok" } });
  emit({ type: "ended", runId: "b", at: 1, outcome: { status: "failed", error: bait } });
  const { title, trouble } = endingOf(store.get("d"));
  expect(trouble).toContain("scout: [click]");
  expect(title + trouble).not.toMatch(/[$\]]\(/);
});

test.each([
  ["read", { path: "a.ts", offset: 10, limit: 5 }, "Read a.ts:10-14"],
  ["read", { path: "a.ts", offset: "x", limit: -1 }, "Read a.ts"],
  ["read", { path: 7 }, "Read"],
  ["edit", { path: "a.ts", edits: [{}, {}] }, "Edit a.ts 2 changes"],
  ["bash", { command: "npm test\n  && ls" }, "Run npm test && ls"],
  ["grep", { pattern: "todo", path: "src", glob: "*.ts" }, "Search todo src *.ts"],
  ["git", { rev: "HEAD~1", command: "diff", stat: true, staged: false }, "Git diff HEAD~1 stat"],
  ["task", { chain: [{}, {}, {}] }, "Delegate 3 steps"],
  ["subagent", { agent: "scout", task: "x" }, "Delegate scout"],
  ["fetch", { url: "example.com", depth: 2, headers: {} }, "fetch example.com depth=2 {…}"],
])("%s %j reads as one line", (name, args, expected) => {
  expect(describeCall(name, args)).toBe(expected);
});
