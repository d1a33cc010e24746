import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { JournalReader } from "../../src/ledger/journal-reader.ts";
import { midnight, selectLines } from "../../src/ledger/selection.ts";
import { summarise } from "../../src/ledger/statistics.ts";
import { formatCost } from "../../src/run/format.ts";
import { NO_SPEND } from "../../src/run/tally.ts";
import { writeFiles } from "../support/files.ts";
import {
  dispatched,
  ended,
  journalsOf,
  newStorage,
  openWindow,
  planned,
  spent,
  started,
  wholeRun,
} from "../support/ledger.ts";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

const clockAt = (time: string) => vi.useFakeTimers({ toFake: ["Date"], now: new Date(time) });

describe("figures", () => {
  test("each agent has its runs, outcomes, tokens, cost, average time and deepest level", async () => {
    const { emit, ledger, view } = openWindow();
    emit("a", wholeRun("a", { ms: 1000, cacheRead: 7, cacheWrite: 3 }));
    emit("b", wholeRun("b", { ms: 2000, status: "failed" }));
    emit("c", wholeRun("c", { ms: 3000, status: "budget" }));
    emit("d", wholeRun("d", { ms: 6000, status: "cancelled" }));
    emit("e", dispatched("e"), planned("e", { agent: "ad-hoc" }), started("e"), spent("e"));
    emit("e", planned("f", { depth: 2, parent: { runId: "e", callId: "call" } }), started("f"));

    const usage = { turns: 4, input: 400, output: 80, cacheRead: 7, cacheWrite: 3, cost: 1 };
    expect((await ledger.stats()).agents).toEqual([
      { agent: "scout", runs: 5, ok: 1, failed: 1, budgetStops: 1, usage, averageMs: 3000, maxDepth: 2 },
      expect.objectContaining({ agent: "ad-hoc", runs: 1, ok: 0, maxDepth: 1 }),
    ]);
    expect((await view()).total).toMatchObject({ runs: 6, tally: { turns: 5, cost: 1.25 } });
  });

  test("a run that never started is not a run", async () => {
    const { emit, ledger } = openWindow();
    emit(
      "a",
      dispatched("a", "chain"),
      planned("1"),
      planned("2", { stage: 1 }),
      ended("1", "failed"),
      ended("2", "skipped"),
    );
    expect(await ledger.stats()).toEqual({ agents: [] });
  });

  test("a run that goes on in a later window is one run, with its latest status, and waiting is not working", async () => {
    const first = openWindow();
    const at = Date.now() - 60_000;
    first.emit("a", wholeRun("a", { at, ms: 1000, status: "budget" }));
    await first.ledger.close();

    const { emit, history, ledger } = openWindow(first.storage);
    await history.load("a");
    emit("a", { type: "queued", runId: "a" }, started("a", { at: at + 10_000 }));
    emit("a", { type: "clock", runId: "a", at: at + 10_500, running: false });
    emit("a", { type: "clock", runId: "a", at: at + 20_000, running: true });
    emit("a", spent("a", { at: at + 20_100 }), ended("a", "ok", at + 20_200));
    expect((await ledger.stats()).agents).toMatchObject([
      { runs: 1, ok: 1, budgetStops: 0, averageMs: 1700, usage: { turns: 2, cost: 0.5 } },
    ]);
  });

  test("by model, a run that used two is in both rows with its share, and once in the total", async () => {
    const { emit, view } = openWindow();
    emit("a", dispatched("a"), planned("a"), started("a", { model: "p/router" }), spent("a", { cost: 1 }));
    emit("a", spent("a", { model: "p/small" }), ended("a"));
    const { rows, total, runs } = await view({ groupBy: "model", row: { name: "p/small", limit: 5 } });
    expect(rows).toMatchObject([
      { name: "p/main", runs: 1, ok: 1, tally: { cost: 1 } },
      { name: "p/small", runs: 1, ok: 1, tally: { cost: 0.25 } },
    ]);
    expect(total).toMatchObject({ runs: 1, tally: { cost: 1.25 } });
    expect(runs).toMatchObject([{ id: "a", tally: { cost: 0.25 } }]);
  });

  test("an unknown cost is null, and a total that includes some says so", async () => {
    const { emit, ledger, view } = openWindow();
    emit("a", wholeRun("a", { caveats: ["list-price"] }));
    emit("b", wholeRun("b", { agent: "local", cost: 0, caveats: ["unpriced", "estimated"] }));
    expect((await ledger.stats()).agents.map(({ usage }) => usage.cost)).toEqual([0.25, null]);
    const { rows, total } = await view();
    expect([...rows, total].map(({ tally }) => formatCost(tally))).toEqual([
      "$0.25 (list price)",
      "cost unknown",
      "$0.25 (list price) + unknown",
    ]);
  });

  test("a call from the chat's model picker is spend, and no run", async () => {
    const { ledger, view } = openWindow();
    ledger.recordModelCall("p/main", { ...NO_SPEND, turns: 1, input: 5, cost: 2 });
    expect((await ledger.stats()).agents).toMatchObject([
      { agent: "(pi models in chat)", runs: 0, usage: { cost: 2 } },
    ]);
    expect((await view({ groupBy: "model" })).rows).toMatchObject([{ name: "p/main", tally: { input: 5 } }]);
  });
});

describe("filters", () => {
  test("this window, today, 30 days and all; this workspace or every one", async () => {
    clockAt("2027-03-20T12:00");
    const earlier = openWindow();
    earlier.emit("a", wholeRun("a", { at: midnight(Date.now(), -29) - 1, cost: 1 }));
    earlier.emit("b", wholeRun("b", { at: midnight(Date.now(), -29), cost: 2 }));
    earlier.emit("c", wholeRun("c", { at: midnight(Date.now()), cost: 4 }));
    openWindow(join(earlier.storage, "..", "other"), { workspace: "blog" }).emit(
      "d",
      wholeRun("d", { cost: 8, at: Date.now() - 1 }),
    );
    writeFileSync(join(earlier.storage, "..", ".DS_Store"), "");
    const { emit, view } = openWindow(earlier.storage);
    emit("e", wholeRun("e", { cost: 16 }));

    const periods = ["window", "today", "30-days", "all"] as const;
    const costs = async (scope: "workspace" | "everywhere") =>
      Promise.all(periods.map(async (period) => (await view({ period, scope })).total.tally.cost));
    expect(await costs("workspace")).toEqual([16, 20, 22, 23]);
    expect(await costs("everywhere")).toEqual([16, 28, 30, 31]);
    expect((await view({ scope: "everywhere", row: { name: "scout", limit: 2 } })).runs).toMatchObject([
      { id: "e", title: "Secret task", workspace: undefined },
      { id: "d", workspace: "blog" },
    ]);
  });

  test.each(["Asia/Kathmandu", "America/New_York"])("spend falls on its own local day in %s", async (zone) => {
    vi.stubEnv("TZ", zone);
    clockAt("2027-03-15T12:00");
    const { emit, view } = openWindow();
    const at = (time: string) => ({ at: new Date(time).getTime() });
    emit(
      "a",
      dispatched("a"),
      planned("a"),
      started("a", at("2027-03-12T23:59:58")),
      spent("a", at("2027-03-12T23:59:59")),
    );
    emit(
      "a",
      spent("a", { ...at("2027-03-13T00:00:00"), cost: 1 }),
      spent("a", { ...at("2027-03-15T00:30"), cost: 2 }),
    );
    const { days } = await view();
    expect(days.map(({ date, rows }) => [date, rows[0]?.tally.cost])).toEqual([
      ["2027-03-12", 0.25],
      ["2027-03-13", 1],
      ["2027-03-14", undefined],
      ["2027-03-15", 2],
    ]);
    expect((await view({ period: "today" })).total).toMatchObject({ runs: 1, tally: { cost: 2 } });
  });

  test("the chart keeps to the latest 90 days, and says so", async () => {
    const { emit, view } = openWindow();
    emit("a", wholeRun("a", { at: midnight(Date.now(), -400) }));
    emit("b", wholeRun("b"));
    expect(await view()).toMatchObject({ days: { length: 90 }, daysCut: true, total: { runs: 2 } });
  });

  test("a timeline puts each run under its caller, with a span for each start", async () => {
    const { emit, view } = openWindow();
    const at = Date.now() - 10_000;
    emit(
      "d",
      dispatched("d", "parallel"),
      planned("a"),
      planned("b"),
      started("a", { at }),
      started("b", { at: at + 1 }),
    );
    emit("d", planned("child", { depth: 2, parent: { runId: "a", callId: "c" } }), started("child", { at: at + 2 }));
    emit("d", ended("child", "failed", at + 3), ended("a", "ok", at + 4), ended("b", "budget", at + 5));
    emit("d", started("b", { at: at + 8 }), ended("b", "ok", at + 9));
    const { lanes } = (await view()).timeline!;
    expect(
      lanes.map(({ runId, status, spans }) => [runId, status, spans.flatMap(({ from, to }) => [from - at, to - at])]),
    ).toEqual([
      ["a", "ok", [0, 4]],
      ["child", "failed", [2, 3]],
      ["b", "ok", [1, 5, 8, 9]],
    ]);
  });
});

describe("reset", () => {
  test("starts the figures again, also in a later window, and only appends", async () => {
    const { emit, ledger, storage } = openWindow();
    const other = openWindow(join(storage, "..", "other"));
    other.emit("z", wholeRun("z", { cost: 8 }));
    emit("a", wholeRun("a"));
    const [journal] = journalsOf(storage);
    const before = readFileSync(journal!, "utf8");
    await ledger.reset();
    expect(await ledger.stats()).toEqual({ agents: [] });
    emit("b", wholeRun("b", { cost: 1 }));
    await ledger.close();

    expect(readFileSync(journal!, "utf8").startsWith(before)).toBe(true);
    const later = openWindow(storage);
    expect((await later.view()).total).toMatchObject({ runs: 1, tally: { cost: 1 } });
    expect((await later.view({ scope: "everywhere" })).total.tally.cost).toBe(9);
    expect((await later.history.list(9)).dispatches).toHaveLength(2);
  });

  test("from another window, in the middle of a run, leaves only what the run spends after it", async () => {
    const { emit, view, storage } = openWindow();
    emit("a", dispatched("a"), planned("a"), started("a"), spent("a"));
    await view();
    await openWindow(storage).ledger.reset();
    emit("a", spent("a", { cost: 1 }), ended("a"));
    expect((await view()).total).toMatchObject({ runs: 1, ok: 1, tally: { turns: 1, cost: 1 } });
  });
});

describe("the fold", () => {
  const START = Date.UTC(2027, 0, 1);
  const line = (record: object) => `${JSON.stringify({ v: 1, ...record })}\n`;
  const runLine = (run: string, at: number, more: object) =>
    line({ type: "run", at, run, dispatch: run, agent: "a", depth: 1, model: "m", status: "running", ms: 1, ...more });
  const totalOf = async (reader: JournalReader) =>
    (await summarise(await selectLines([await reader.read()], "all", { windowId: "", now: START }), "agent")).total;

  test("equals a plain sum of the records after the last reset, whenever it looks", async () => {
    const step = fc.record({
      window: fc.constantFrom("w1", "w2"),
      kind: fc.constantFrom("running", "running", "running", "ok", "reset"),
      run: fc.nat(2),
      model: fc.constantFrom("m", "n"),
      input: fc.nat(999),
      wait: fc.constantFrom(0, 1, 1000, 600_000),
      look: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 25, size: "max" }), async (steps) => {
      const storage = newStorage();
      writeFiles(storage, { "journals/w1.jsonl": "", "journals/w2.jsonl": "" });
      const reader = new JournalReader(storage, "");
      let at = START;
      const dated = steps.map((each) => ({ ...each, at: (at += each.wait), run: `${each.window}-${each.run}` }));
      for (const { window, kind, run, model, input, at, look } of dated) {
        const text =
          kind === "reset"
            ? line({ type: "reset", at })
            : runLine(run, at, { model, status: kind, tally: { ...NO_SPEND, input } });
        appendFileSync(join(storage, "journals", `${window}.jsonl`), text);
        if (look) await reader.read();
      }
      const resetAt = dated.findLast(({ kind }) => kind === "reset")?.at ?? 0;
      const counted = dated.filter((each) => each.kind !== "reset" && each.at > resetAt);
      const statuses = [...new Map(counted.map(({ run, kind }) => [run, kind])).values()];
      expect(await totalOf(reader)).toMatchObject({
        runs: statuses.length,
        ok: statuses.filter((status) => status === "ok").length,
        tally: { input: counted.reduce((sum, { input }) => sum + input, 0) },
      });
    });
    await fc.assert(property, { seed: 4, numRuns: 60 });
  });

  test("the digest changes no figure, whether it is stale, damaged or names a journal that is gone", async () => {
    const storage = newStorage();
    const runs = (prefix: string, count: number) =>
      Array.from({ length: count }, (_, index) => {
        const tally = { ...NO_SPEND, input: 1 };
        const [run, at] = [prefix + index, START + index * 10];
        return runLine(run, at, { tally }) + runLine(run, at + 5, { tally, status: "ok" });
      }).join("");
    writeFiles(storage, { "journals/w1.jsonl": runs("a", 3000), "journals/w2.jsonl": runs("b", 10) });
    const reader = new JournalReader(storage, "");
    const fresh = async () => {
      const { runs, tally } = await totalOf(new JournalReader(storage, ""));
      return [runs, tally.input];
    };
    await reader.read();
    await reader.digest();
    const digest = join(storage, "digest.jsonl");
    expect(existsSync(digest)).toBe(true);
    expect(await fresh()).toEqual([3010, 6020]);

    appendFileSync(join(storage, "journals/w1.jsonl"), runs("c", 1));
    rmSync(join(storage, "journals/w2.jsonl"));
    expect(await fresh()).toEqual([3001, 6002]);

    writeFiles(storage, { "journals/w3.jsonl": line({ type: "reset", at: START + 29_991 }) });
    expect(await fresh()).toEqual([1, 1]);

    rmSync(join(storage, "journals/w3.jsonl"));
    writeFileSync(digest, readFileSync(digest, "utf8").replace(/(?<="rows":"A{8})./, "B"));
    expect(await fresh()).toEqual([3001, 6002]);
  });
});
