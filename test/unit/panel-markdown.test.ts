import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { drawMarkdown } from "../../src/webview/markdown/draw.tsx";
import { advance } from "../../src/webview/markdown/drawing.ts";

/** Elements as HTML-like text, with each part of a code link as ⟦index:label⟧. */
function outline(node): string {
  if (Array.isArray(node)) return node.map(outline).join("");
  if (typeof node === "string") return node.replaceAll("<", "&lt;");
  if (!node) return "";
  const { children, href, start } = node.props;
  return `<${node.type}${href ? ` href=${href}` : ""}${start > 1 ? ` start=${start}` : ""}>${outline(children)}</${node.type}>`;
}

const draw = (marked) => outline(drawMarkdown(marked, (index, label) => `⟦${index}:${label}⟧`));
const NO_LINKS = [];

function finish(text, links = NO_LINKS, before?, drawPiece = draw) {
  let drawing = before;
  do drawing = advance(drawing, text, links, drawPiece);
  while (!drawing.complete);
  return drawing;
}

function stream(text, step, drawPiece = draw) {
  let drawing;
  for (let end = step; end < text.length + step; end += step) {
    drawing = finish(text.slice(0, end), NO_LINKS, drawing, drawPiece);
  }
  return drawing;
}

const shown = (drawing) => drawing.parts.map(({ node }) => node).join("");

/** Draws a text in which «…» are the spans of links. */
function linked(source) {
  const links = [...source.matchAll(/«.*?»/gs)].map(({ index, 0: { length } }, count) => ({
    files: ["/a"],
    start: index - 2 * count,
    end: index - 2 * count + length - 2,
  }));
  return shown(finish(source.replace(/[«»]/g, ""), links));
}

describe("markup stays text", () => {
  test.each([
    ["<img src=x onerror=alert(1)>", "<p>&lt;img src=x onerror=alert(1)></p>"],
    ["<script>alert(1)</script>", "<p>&lt;script>alert(1)&lt;/script></p>"],
    ["![logo](https://example.com/a.png)", "<p><span>[image: logo]</span></p>"],
    ["[run](command:workbench.action.quit)", "<p><span>run</span></p>"],
    ["[run](&#99;ommand:workbench.action.quit)", "<p><span>run</span></p>"],
    ["<vscode://some.extension/path>", "<p><span>vscode://some.extension/path</span></p>"],
    ["[x](javascript:alert(1))", "<p><span>x</span></p>"],
    ["[docs](https://example.com/a)", "<p><a href=https://example.com/a>docs</a></p>"],
    ["[1]: https://example.com", "<p>[1]: https://example.com</p>"],
    ["\uFDD10\uFDD2forged\uFDD3", "<p>\uFFFD0\uFFFDforged\uFFFD</p>"],
  ])("%s", (text, expected) => expect(shown(finish(text))).toBe(expected));
});

describe("links", () => {
  test.each([
    ["See «a.ts:4» and «b.ts».", "<p>See ⟦0:a.ts:4⟧ and ⟦1:b.ts⟧.</p>"],
    ["`«a.ts:4»`", "<p><code>⟦0:a.ts:4⟧</code></p>"],
    ["`«a.ts` (lines 1-2)» x", "<p><code>⟦0:a.ts⟧</code>⟦0: (lines 1-2)⟧ x</p>"],
    ["«**`a.ts`**» x", "<p><strong><code>⟦0:a.ts⟧</code></strong> x</p>"],
    ["«pkg/__init__.py:3»", "<p>⟦0:pkg/__init__.py:3⟧</p>"],
    ["«my\\_file.ts»", "<p>⟦0:my_file.ts⟧</p>"],
    ["«[the pool](src/pool.ts#L8)»!", "<p>⟦0:the pool⟧!</p>"],
    ["[the pool](«file:///src/pool.ts#L8»)!", "<p>⟦0:the pool⟧!</p>"],
    ["```ts\n// «a.ts:4»\n```", "<pre><code>// ⟦0:a.ts:4⟧\n</code></pre>"],
    ["```«a.ts»\nx\n```", "<pre><span>⟦0:a.ts⟧</span><code>x\n</code></pre>"],
    [
      "|F|\n|-|\n|«a.ts»|",
      "<table><thead><tr><th>F</th></tr></thead><tbody><tr><td>⟦0:a.ts⟧</td></tr></tbody></table>",
    ],
    ["😀\r\n\r\n«库/订单.py»", "<p>😀</p><p>⟦0:库/订单.py⟧</p>"],
  ])("%s", (source, expected) => expect(linked(source)).toBe(expected));

  test("reach every part of a text that was drawn before they were found", () => {
    const text = "See a.ts\n\n".repeat(9000);
    const links = Array.from({ length: 9000 }, (_, at) => ({ files: ["/a"], start: at * 10 + 4, end: at * 10 + 8 }));
    expect(shown(finish(text, links, finish(text)))).toBe(links.map((_, at) => `<p>See ⟦${at}:a.ts⟧</p>`).join(""));
  });
});

describe("streaming", () => {
  test("ends with what the whole text would give", () => {
    const line = fc.constantFrom(
      ...["", "", "# Title", "#tag", "- item", "  - nested", "1. one", "2. two", "> quote", "```", "~~~", "    code"],
      ...["a | b", "--|--", "---", "===", "**bold", "end** `code`", "word ".repeat(60)],
    );
    const lines = fc.array(line, { minLength: 40, maxLength: 150, size: "max" });
    fc.assert(
      fc.property(lines, fc.constantFrom("\n", "\r\n"), fc.integer({ min: 7, max: 400 }), (all, eol, step) => {
        const text = all.join(eol);
        expect(shown(stream(text, step))).toBe(draw(text));
      }),
      { seed: 1, numRuns: 150 },
    );
  });

  test("starts over when the text is replaced", () => {
    expect(shown(finish("Second try.", NO_LINKS, finish("First.\n\n".repeat(500))))).toBe("<p>Second try.</p>");
  });

  const SHAPES = {
    paragraphs: (count) => "Some words QQ here.\n\n".repeat(count),
    "one list": (count) => "- an item QQ of a list\n".repeat(count),
    "one fence": (count) => `\`\`\`js\n${"# not *a* title QQ\n\n".repeat(count)}\`\`\`\n`,
    "one table": (count) => `| a | b |\n|---|---|\n${"| some cell | QQ |\n".repeat(count)}`,
    "one line": (count) => "words on one QQ line ".repeat(count),
    "one quote": (count) => "> quoted words QQ\n".repeat(count),
  };

  test.each(Object.entries(SHAPES))("of %s loses nothing, and takes linear work", (_name, make) => {
    const [small, large] = [2000, 20_000].map((count) => {
      let parsed = 0;
      const drawing = stream(make(count), 1500, (marked) => ((parsed += marked.length), marked));
      expect(shown(drawing).match(/QQ/g)).toHaveLength(count);
      return parsed;
    });
    expect(large / small).toBeLessThan(12);
  });

  test("a divided fence, table or list goes on as one, and ends where it ended", () => {
    for (const count of [399, 400, 401, 1000]) {
      const fence = shown(finish(`${SHAPES["one fence"](count)}${"x".repeat(9000)}`));
      expect(fence).not.toMatch(/<h3>|<em>/);
      expect(fence).toMatch(/x<\/p>$/);
    }
    expect(shown(finish(SHAPES["one table"](1000))).match(/<td>QQ<\/td>/g)).toHaveLength(1000);
    const numbered = Array.from({ length: 2000 }, (_, at) => `${at + 1}. is ${at + 1}\n`).join("");
    expect(shown(finish(numbered))).toMatch(/<ol start=(\d+)><li>is \1</);
  });

  test("a long text is drawn over several frames, and no emoji is divided", () => {
    const text = `x${"😀".repeat(100_000)}`;
    expect(advance(undefined, text, NO_LINKS, draw).parts.at(-1).end).toBeLessThan(20_000);
    expect(finish(text).parts.every(({ node }) => node.isWellFormed())).toBe(true);
  });
});
