import { appendFileSync, existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { clear, planClearance } from "../../src/ledger/removal.ts";
import type { RunEvent } from "../../src/protocol/run-events.ts";
import { dispatchStatus } from "../../src/run/select.ts";
import { outlineFile } from "../../src/system/storage.ts";
import { tempDir, writeFiles } from "../support/files.ts";
import {
  dispatched,
  ended,
  journalsOf,
  newStorage,
  openWindow,
  planned,
  spawnWindow,
  spent,
  started,
  wholeRun,
} from "../support/ledger.ts";
import { until } from "../support/until.ts";

const delta = (runId: string, text: string): RunEvent => ({ type: "delta", runId, index: 0, kind: "text", text });
const age = (path: string) => utimesSync(path, new Date(2020, 0), new Date(2020, 0));

describe("writing", () => {
  test("nothing is written between a dispatch and its first request, and no text is ever in the journal", async () => {
    const { emit, ledger, storage } = openWindow();
    emit("a", dispatched("a"), planned("a"), started("a"));
    await Promise.resolve();
    expect(existsSync(storage)).toBe(false);
    emit("a", delta("a", "Secret reply"), spent("a"));
    emit("a", { type: "ended", runId: "a", at: Date.now(), outcome: { status: "failed", error: "Secret error" } });
    await ledger.close();
    const journal = readFileSync(journalsOf(storage)[0]!, "utf8");
    expect(journal).toContain('"status":"failed"');
    expect(journal).not.toContain("Secret");
  });

  test("a slow reply is saved as it streams", async () => {
    const { emit, storage } = openWindow();
    emit("a", dispatched("a"), planned("a"), started("a"), delta("a", "Half a "), delta("a", "thought"));
    await expect.poll(() => readFileSync(outlineFile(storage, "a"), "utf8")).toContain("Half a thought");
  });

  test("long tasks arrive whole", async () => {
    const { emit, storage, store } = openWindow();
    const ids = ["a", "b", "c"];
    const step = { task: "é".repeat(1_000_000), cwd: "/shop" };
    emit("d", dispatched("d", "parallel"), ...ids.map((id) => planned(id, { step })), ...ids.map((id) => ended(id)));
    await until(() => readFileSync(outlineFile(storage, "d"), "utf8").includes('"runId":"c"'));
    expect(await openWindow(storage).history.load("d")).toEqual(store.get("d"));
  });

  test("two windows write at once, and each sees both", async () => {
    const here = openWindow();
    const there = spawnWindow(here.storage);
    for (let index = 0; index < 20; index++) {
      const written = there.emit(`b${index}`, wholeRun(`b${index}`));
      here.emit(`a${index}`, wholeRun(`a${index}`));
      await written;
    }
    expect((await here.view()).total).toMatchObject({ runs: 40, ok: 40, tally: { cost: 10 } });
    expect((await there.emit("none")).cost).toBe(10);
    expect((await here.history.list(99)).dispatches).toHaveLength(40);
  });

  test("a full disk is reported once, and the reply and figures stay", async () => {
    const storage = newStorage();
    const window = spawnWindow(storage, 1);
    const reply: RunEvent = { type: "message", runId: "a", blocks: [{ kind: "text", text: "The reply" }] };
    const turns = Array.from({ length: 8 }, () => spent("a"));
    await window.emit("a", dispatched("a"), planned("a"), started("a"), turns, reply, ended("a"));
    for (let index = 0; index < 12; index++) await window.emit(`b${index}`, wholeRun(`b${index}`));
    expect(await window.emit("a")).toEqual({ errors: ["EFBIG"], cost: 5, output: "The reply" });
  });

  test("what could not be written is written once it can be, and counted once", async () => {
    const { emit, errors, history, storage, view, store } = openWindow();
    writeFileSync(storage, "in the way");
    emit("a", wholeRun("a"));
    history.flush();
    expect(errors).toHaveLength(1);
    expect((await history.list(9)).dispatches).toMatchObject([{ id: "a", status: "ok" }]);

    rmSync(storage);
    history.flush();
    expect((await view()).total).toMatchObject({ runs: 1, tally: { cost: 0.25 } });
    const later = openWindow(storage);
    expect((await later.view()).total).toMatchObject({ runs: 1, tally: { cost: 0.25 } });
    expect(await later.history.load("a")).toEqual(store.get("a"));
  });
});

describe("damage", () => {
  const JUNK = [
    '{"v":1,"type":"novel","at":1}',
    '{"v":2,"type":"reset","at":9999999999999}',
    '{"v":1,"type":"run"}',
    "null",
    "\0\0",
    "",
  ];

  test("a torn line or an unknown record costs only itself", async () => {
    const { emit, ledger, storage, store } = openWindow();
    emit("a", dispatched("a"), planned("a"), started("a"), spent("a"), spent("a"), ended("a"));
    await ledger.close();
    for (const file of [journalsOf(storage)[0]!, outlineFile(storage, "a")]) {
      const lines = readFileSync(file, "utf8").trim().split("\n");
      writeFileSync(
        file,
        `\uFEFF${lines.flatMap((line) => [line, ...JUNK]).join("\r\n")}${lines.at(-2)!.slice(0, -9)}`,
      );
    }
    const later = openWindow(storage);
    expect((await later.view()).total).toMatchObject({ runs: 1, ok: 1, tally: { cost: 0.5 } });
    expect(await later.history.load("a")).toEqual(store.get("a"));

    later.emit("a", { type: "queued", runId: "a" }, started("a"), spent("a"), ended("a"));
    await later.ledger.close();
    expect(await openWindow(storage).history.load("a")).toEqual(later.store.get("a"));
  });

  test("a run whose transcript is gone still opens, and says so unless it never had one", async () => {
    const { emit, storage } = openWindow();
    const session = join(storage, "sessions", "gone.jsonl");
    emit("a", wholeRun("a", { session }), planned("b"), started("b", { session }), ended("b", "failed"));
    expect((await openWindow(storage).history.load("a"))?.runs).toMatchObject([
      { tally: { cost: 0.25 }, items: [{ kind: "notice", text: expect.stringContaining("could not be read") }] },
      { outcome: { status: "failed" }, items: [] },
    ]);
  });

  test("a line that is half written is read once it is whole", async () => {
    const { emit, storage } = openWindow();
    emit("a", wholeRun("a", { agent: "侦察" }));
    const [journal] = journalsOf(storage);
    const whole = readFileSync(journal!);
    const cut = whole.lastIndexOf("侦察") + 1;
    writeFileSync(journal!, whole.subarray(0, cut));
    const { view } = openWindow(storage);
    expect((await view()).rows).toMatchObject([{ name: "侦察", ok: 0 }]);
    appendFileSync(journal!, whole.subarray(cut));
    expect((await view()).rows).toMatchObject([{ name: "侦察", ok: 1, tally: { cost: 0.25 } }]);
  });
});

describe("other windows", () => {
  const chain = () => [dispatched("d", "chain"), planned("a"), planned("b", { stage: 1 }), started("a"), spent("a")];

  test("a run is live until its window is killed; then it is interrupted, with all that it spent and said", async () => {
    const { history, storage, view, emit, ledger, store } = openWindow();
    const window = spawnWindow(storage);
    await window.emit("d", chain(), delta("a", "Half a "), delta("a", "thought"));
    await expect(history.load("d")).rejects.toThrow(`is running in another window of shop (process ${window.pid}`);
    await expect(history.delete("d")).rejects.toThrow("is running in another window");
    expect(await history.describe("d")).toMatchObject({ status: "running", elsewhere: true });
    expect((await view()).timeline?.lanes).toMatchObject([{ status: "running", tally: { caveats: [] } }]);

    await window.die("d", spent("a"));
    expect((await view()).timeline?.lanes).toMatchObject([
      { status: "interrupted", tally: { cost: 0.5, caveats: ["at-least"] } },
    ]);
    expect((await history.load("d"))?.runs).toMatchObject([
      { outcome: { status: "interrupted" }, output: "Half a thought", tally: { cost: 0.5, caveats: ["at-least"] } },
      { outcome: { status: "skipped" } },
    ]);

    emit("d", { type: "queued", runId: "a" }, started("a"), spent("a"), ended("a"));
    await ledger.close();
    const later = openWindow(storage);
    expect(await later.history.load("d")).toEqual(store.get("d"));
    expect((await later.view()).total).toMatchObject({ runs: 1, ok: 1, tally: { cost: 0.75, caveats: ["at-least"] } });
  });

  test("a step that was waiting at a hand-over is interrupted, so that it can be continued", async () => {
    const { history, storage } = openWindow();
    const window = spawnWindow(storage);
    await window.emit("d", chain(), planned("c", { stage: 2 }), ended("a"));
    await window.die();
    const state = await history.load("d");
    expect(state?.runs.map(({ outcome }) => outcome?.status)).toEqual(["ok", "interrupted", "skipped"]);
  });

  test("a window whose process id lives on is gone once its heartbeat stops", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    const there = openWindow();
    there.emit("d", chain());
    there.history.flush();
    const { history, view } = openWindow(there.storage);
    const status = async () => [(await history.describe("d"))?.status, (await view()).timeline?.lanes[0]?.status];
    age(journalsOf(there.storage)[0]!);
    age(outlineFile(there.storage, "d"));
    expect(await status()).toEqual(["interrupted", "interrupted"]);
    vi.advanceTimersByTime(5000);
    vi.useRealTimers();
    await expect.poll(status).toEqual(["running", "running"]);
  });

  test("a dispatch in memory is not trusted once another window has continued or deleted it", async () => {
    const here = openWindow();
    const there = openWindow(here.storage);
    here.emit("a", wholeRun("a", { status: "budget" }));
    here.history.flush();
    const state = here.store.get("a");
    expect(await here.history.load("a")).toBe(state);

    await there.history.load("a");
    there.emit("a", { type: "queued", runId: "a" }, started("a"));
    there.history.flush();
    await expect(here.history.load("a")).rejects.toThrow("is running in another window");
    there.emit("a", ended("a"));
    there.history.flush();
    expect(dispatchStatus((await here.history.load("a"))!)).toBe("ok");

    await there.history.delete("a");
    expect(await here.history.load("a")).toBeUndefined();
    expect(here.store.get("a")).toBeUndefined();
  });
});

describe("deleting", () => {
  test("removes the folder and the sessions, and no figure", async () => {
    const { emit, history, storage, store, view } = openWindow();
    writeFiles(storage, { "sessions/a.jsonl": "text", "sessions/b.jsonl": "text", "dispatches/a/undo/blob": "text" });
    emit("a", wholeRun("a", { session: join(storage, "sessions/a.jsonl") }));
    emit("b", wholeRun("b", { session: join(storage, "sessions/b.jsonl") }));
    await history.delete("a");
    history.flush();
    const left = ["dispatches/a", "sessions/a.jsonl", "dispatches/b", "sessions/b.jsonl"].map((path) =>
      existsSync(join(storage, path)),
    );
    expect(left).toEqual([false, false, true, true]);
    expect([store.get("a"), await history.load("a")]).toEqual([undefined, undefined]);
    expect(await view({ row: { name: "scout", limit: 9 } })).toMatchObject({
      total: { runs: 2, tally: { cost: 0.5 } },
      runs: { length: 2 },
    });
  });

  test("refuses a live run, and touches nothing outside its own folders", async () => {
    const { emit, history, storage } = openWindow();
    const foreign = join(tempDir({ "mine.jsonl": "text" }), "mine.jsonl");
    emit("a", dispatched("a"), planned("a"), started("a", { session: foreign }));
    await expect(history.delete("a")).rejects.toThrow("is still running");
    emit("a", ended("a"));
    for (const id of ["a", "..", "", "../journals"]) await history.delete(id);
    expect([existsSync(foreign), journalsOf(storage).length]).toEqual([true, 1]);
  });

  test("Clear History frees what it said, and keeps what is live in any window", async () => {
    const { emit, history, storage, store, view } = openWindow();
    const session = (name: string) => ({ session: join(storage, "sessions", name) });
    const names = ["done", "here", "there", "stray", "new", "resumed"];
    writeFiles(storage, Object.fromEntries(names.map((name) => [`sessions/${name}`, "x".repeat(1000)])));
    for (const name of names) if (name !== "new") age(session(name).session);
    emit("done", wholeRun("done", session("done")));
    emit("resumed", wholeRun("resumed", session("resumed")));
    emit("here", dispatched("here"), planned("h"), started("h", session("here")));
    await spawnWindow(storage).emit("there", dispatched("there"), planned("t"), started("t", session("there")));

    const plan = await planClearance(storage, store, history);
    const outlines = statSync(outlineFile(storage, "done")).size + statSync(outlineFile(storage, "resumed")).size;
    expect(plan).toMatchObject({ ids: ["resumed", "done"], live: 2, bytes: 3000 + outlines });
    emit("resumed", { type: "queued", runId: "resumed" });
    await clear(plan, (id) => history.delete(id));
    expect(await history.ids()).toEqual(["there", "resumed", "here"]);
    expect(names.filter((name) => existsSync(session(name).session))).toEqual(["here", "there", "new", "resumed"]);
    expect((await view()).total.tally.cost).toBe(0.5);
  });
});
