import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { toMarkdown } from "../../src/ledger/markdown.ts";
import { DEFAULT_FILTER } from "../../src/protocol/ledger.ts";
import { dispatched, ended, openWindow, planned, spent, started, wholeRun } from "../support/ledger.ts";

describe("Export Ledger", () => {
  const at = Date.UTC(2026, 0, 2, 3, 4, 5);

  test("CSV has a line for each run, and an unknown cost is an empty cell", async () => {
    const { emit, ledger } = openWindow();
    emit("b", wholeRun("b", { at: at + 2000, agent: 'a "b", c', cost: 0, caveats: ["unpriced", "at-least"] }));
    emit("a", wholeRun("a", { at: at + 1000, ms: 1000, cost: 0.1 + 0.2 }));
    expect((await ledger.export(DEFAULT_FILTER, "csv")).toString().split("\r\n")).toEqual([
      "\uFEFFstarted,workspace,dispatch,run,agent,model,depth,status,durationMs,turns,input,output,cacheRead,cacheWrite,cost,knownCost,caveats",
      "2026-01-02T03:04:05.000Z,shop,a,a,scout,p/main,1,ok,1000,1,100,20,0,0,0.3,0.3,",
      '2026-01-02T03:04:07.000Z,shop,b,b,"a ""b"", c",p/main,1,ok,0,1,100,20,0,0,,0,unpriced at-least',
      "",
    ]);
  });

  test.each([
    ["=SUM(A1)", "'=SUM(A1)"],
    ["+1", "'+1"],
    ["-1", "'-1"],
    ["@cmd", "'@cmd"],
    [" =1", "' =1"],
    ["\t=1", `"'\t'=1"`],
    ["a;=1", `"a;'=1"`],
    ["code-reviewer", "code-reviewer"],
  ])("the name %j stays text", async (agent, cell) => {
    const { emit, ledger } = openWindow();
    emit("a", wholeRun("a", { agent }));
    expect((await ledger.export(DEFAULT_FILTER, "csv")).toString()).toContain(`,a,a,${cell},p/main,`);
  });

  test("JSON has the table and the runs, with names as they are", async () => {
    const { emit, ledger } = openWindow();
    const exported = async () => JSON.parse((await ledger.export(DEFAULT_FILTER, "json")).toString());
    expect(await exported()).toMatchObject({ version: 1, rows: [], runs: [] });
    emit("a", wholeRun("a", { at, agent: "=1" }));
    emit("b", wholeRun("b", { cost: 0, caveats: ["unpriced"] }));
    expect(await exported()).toMatchObject({
      total: { runs: 2, cost: null, knownCost: 0.25, caveats: ["unpriced"] },
      rows: [
        { name: "=1", cost: 0.25 },
        { name: "scout", cost: null },
      ],
      runs: [{ run: "a", agent: "=1", input: 100 }, { run: "b" }],
    });
  });
});

describe("Markdown", () => {
  function sample() {
    const { emit, store } = openWindow();
    const runId = "a";
    emit(
      "d",
      dispatched("d", "chain"),
      planned(runId, { agent: "[x](y) <b>" }),
      planned("b", { stage: 1, agent: "next" }),
      started(runId),
    );
    emit("d", { type: "prompt", runId, text: "# Not a heading" });
    emit("d", { type: "tool-call", runId, callId: "c", name: "bash", args: { command: "cat </summary>" } });
    emit("d", { type: "tool-output", runId, callId: "c", output: "```\n# Nor this\n```", state: "ok" });
    emit(
      "d",
      planned("child", { agent: "helper", depth: 2, parent: { runId, callId: "c" } }),
      ended("child", "cancelled"),
    );
    emit("d", { type: "delta", runId, index: 0, kind: "text", text: "**Found** it:\n\n````ts\n```\nconst cut" });
    emit("d", spent(runId), ended(runId, "interrupted"), ended("b", "skipped"));
    return store.get("d")!;
  }
  const render = (markdown: string) => new MarkdownIt({ html: true }).render(markdown);
  const headings = (html: string) => [...html.matchAll(/<(h\d)>(.*)<\/h\d>/g)].map(([, tag, text]) => `${tag} ${text}`);

  test("holds every run and call, and neither a name, an output nor a cut-off reply breaks its structure", () => {
    const html = render(toMarkdown(sample()));
    expect(headings(html)).toEqual(["h1 Secret title of d", "h2 [x](y) &lt;b&gt;", "h3 helper", "h2 next"]);
    expect(html).toContain("<strong>Found</strong>");
    expect(html).toContain("# Nor this");
    expect(html).toContain("Interrupted · p/main · 1 turn · 100 in, 20 out, 0 cached · $0.25");
    expect(html.match(/<\/summary>/g)).toHaveLength(1);
  });

  test("of one run has only that run and what it delegated", () => {
    expect(headings(render(toMarkdown(sample(), "a")))).toHaveLength(3);
  });
});
