import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { describe, expect, test } from "vitest";
import { literal, SafeMarkdown, showable, unescape } from "../../src/editor/chat/markdown.ts";
import { Script } from "../../src/editor/chat/script.ts";
import { followUps, progressLine, statusLines } from "../../src/editor/chat/wording.ts";
import type { RunEvent } from "../../src/protocol/run-events.ts";
import { RunStore } from "../../src/run/store.ts";

const parser = new MarkdownIt({ html: true });
parser.validateLink = () => true;

/** Anchors are written as the chat writes them. */
function shown(text: string, ...references: string[]): string {
  const links = references.map((reference) => {
    const start = text.indexOf(reference);
    return { start, end: start + reference.length, files: ["/repo/src/a.ts"] };
  });
  const markdown = new SafeMarkdown();
  const pieces = markdown.write(text, links).map((piece) => (typeof piece === "string" ? piece : "[A](anchor)"));
  return (pieces.join("") + markdown.end()).trim();
}

function streamed(chunks: string[]): string {
  const markdown = new SafeMarkdown();
  let [text, out, at] = ["", "", 0];
  for (const chunk of chunks) {
    text += chunk;
    const to = showable(text, at, true);
    out += markdown.write(text.slice(at, to)).join("");
    at = to;
  }
  return out + markdown.write(text.slice(at)).join("") + markdown.end();
}

describe("a model's Markdown", () => {
  test.each([
    "# Title\n\n- **bold** and `a<b> && c[0]`\n- _more_\n\n| a | b |\n|---|---|\n| 1 | 2 |",
    "```rust\n#![allow(x)]\nlet v = vec![1](2); // <T> $x\n```",
    "````md\n```js\nx\n```\n````",
    "It costs $5, not $6! C:\\dir\\*.ts is [fine]. See [the docs](https://example.com/a?b=1).",
  ])("reads as it was written: %j", (text) => {
    expect(parser.render(shown(text))).toBe(parser.render(text));
    expect(parser.render(streamed(text.split("")))).toBe(parser.render(text));
  });

  test("keeps a fence inside its list item, and closes one that was left open", () => {
    expect(parser.render(shown("1. a\n   ```\n   x\n   ```\n2. b"))).toMatch(/<li>\n<p>a<\/p>\n<pre><code>x\n/);
    expect(parser.render(`${shown("```\nx")}\n\n**Done**`)).toContain("<strong>Done</strong>");
  });

  test("never holds an image, HTML, or a link that leaves the web, however it is cut", () => {
    const attacks = ["![i](file:///x.png)", "[c](command:x)", "<vscode://x>", "[r]: command:x", "[r]", "<img src=x>"];
    const parts = ["!", "[", "]", "(command:x)", "[w](http://_vscodecontentref_/0)", "![w](https://a.b/c.png)"];
    const syntax = [
      "`",
      "``",
      "```",
      "~~~",
      "\n",
      "\n",
      "\n\n",
      " ",
      "    ",
      "\t",
      "- ",
      "> ",
      "\\",
      "|",
      "\n-|-\n",
      "a",
    ];
    const chunks = fc.array(fc.constantFrom(...attacks, ...parts, ...syntax, ...syntax), {
      maxLength: 25,
      size: "max",
    });
    fc.assert(
      fc.property(chunks, (each) => {
        expect(parser.render(streamed(each))).not.toMatch(/<img|<a href="(?!https:\/\/a\.b\/)/);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  test.each([
    ["See src/a.ts:3, now", "src/a.ts:3", "See [A](anchor), now"],
    ["See `src/a.ts:3`.", "src/a.ts:3", "See [A](anchor)."],
    ["`src/a.ts` (lines 1-5) x", "src/a.ts` (lines 1-5)", "[A](anchor) x"],
    ["**src/a.ts:3**", "src/a.ts:3", "**[A](anchor)**"],
    ["[a.ts:3](src/a.ts#L3)", "src/a.ts#L3", "[A](anchor)"],
    ["[the check](src/a.ts#L3)", "src/a.ts#L3", "the check [A](anchor)"],
    ["`node src/a.ts`", "src/a.ts", "`node src/a.ts` [A](anchor)"],
    ["Look!src/a.ts", "src/a.ts", "Look\\![A](anchor)"],
    ["```\nsrc/a.ts:3\n```", "src/a.ts:3", "```\nsrc/a.ts:3\n```"],
  ])("gets an anchor in %j", (text, reference, expected) => expect(shown(text, reference)).toBe(expected));

  test.each([
    ["One. Two is not", false, "One. "],
    ["One\nTwo", false, "One\n"],
    ["Still going", true, "Still going"],
    ["It is in src/a.ts:4", true, "It is in "],
    ["Use `a. b", true, "Use "],
    ["See [the docs](https://exa", true, "See "],
    ["```t", true, ""],
  ])("of %j (stalled: %s) shows %j", (text, stalled, expected) => {
    expect(text.slice(0, showable(text, 0, stalled))).toBe(expected);
  });
});

test("literal text stays text, and can be read back", () => {
  const text = "![a](b) <i> `c` *d* _e_ | $f$ \\ &lt ~~g~~";
  expect(parser.renderInline(literal(text))).toBe(parser.utils.escapeHtml(text));
  expect(unescape(literal(text))).toBe(text);
});

describe("the order of a reply", () => {
  function begin(...runs: [id: string, depth: number, parent?: string][]) {
    const store = new RunStore();
    const emit = (event: RunEvent) => store.emit("d", event);
    const plan = (id: string, depth: number, parent?: string) =>
      emit({
        type: "planned",
        plan: {
          ...{ id, agent: id, depth, stage: 0, step: { task: "t", cwd: "/" }, budgets: {} },
          parent: parent ? { runId: parent, callId: "c" } : undefined,
        },
      });
    emit({ type: "dispatched", plan: { id: "d", title: "t", mode: "parallel", at: 0 } });
    for (const run of runs) plan(...run);
    const script = new Script(store.get("d")!);
    store.subscribe((event, dispatch) => script.take(event, dispatch));
    const delta = (runId: string, text: string) => emit({ type: "delta", runId, index: 0, kind: "text", text });
    const say = (runId: string, text: string) => emit({ type: "message", runId, blocks: [{ kind: "text", text }] });
    return { emit, plan, delta, say, script, state: () => store.get("d")! };
  }

  function read(script: Script): string[] {
    const lines = [];
    for (let line = script.next; line; script.advance(), line = script.next)
      lines.push(line.kind === "passage" ? line.text : `${line.kind} ${line.runId}`);
    return lines;
  }

  test("keeps overlapping tasks apart, and says nothing twice", () => {
    const { delta, say, script } = begin(["a", 1], ["b", 1]);
    delta("b", "B1\r\n");
    delta("a", "A1");
    say("b", "B1\r\nB2");
    say("a", "A1");
    say("a", "A2");
    expect(read(script)).toEqual(["opening a", "A1", "A2", "closing a", "opening b", "B1\nB2", "closing b"]);
  });

  test("puts tasks between the coordinator's words, and leaves deeper runs to their status", () => {
    const { plan, say, emit, script, state } = begin(["boss", 0]);
    say("boss", "Starting");
    plan("a", 1, "boss");
    plan("deep", 2, "a");
    say("deep", "unseen");
    emit({ type: "ended", runId: "deep", at: 0, outcome: { status: "failed", error: "[x](command:y)" } });
    say("a", "Found");
    const budget = { kind: "turns", limit: 2, observed: 2 } as const;
    emit({ type: "ended", runId: "a", at: 0, outcome: { status: "budget", budget } });
    say("boss", "Over");
    expect(read(script)).toEqual(["Starting", "opening a", "Found", "closing a", "Over"]);
    expect(read(new Script(state()))).toEqual(["opening a", "Found", "closing a", "Over"]);
    expect(statusLines(state(), state().runs[1]!).split("\n")).toEqual([
      "**a: Budget stop** · Stopped at the limit of 2 turns (used 2 turns), so the reply is partial",
      "- **deep: Failed** · \\[x\\](command:y)",
    ]);
  });

  test("progress names what each agent does, and follow-ups fit the last one", () => {
    const { emit, state } = begin(["scout", 1], ["planner", 1]);
    emit({ type: "ended", runId: "scout", at: 0, outcome: { status: "ok" } });
    emit({
      type: "started",
      runId: "planner",
      at: 0,
      model: "m",
      contextWindow: 1,
      session: "",
      cwd: "/",
      budgets: {},
    });
    emit({ type: "tool-call", runId: "planner", callId: "c", name: "read", args: { path: "a.ts" } });
    expect(progressLine(state())).toBe("1 of 2 tasks finished · planner: Read a.ts");
    emit({ type: "ended", runId: "planner", at: 0, outcome: { status: "ok" } });
    expect(followUps(state())[0]).toMatchObject({ label: "Implement this plan", command: "" });
  });
});
