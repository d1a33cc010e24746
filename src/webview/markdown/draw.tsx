import type { Token } from "markdown-it";
import { h, type ComponentChild } from "preact";
import { spansOf } from "./marks.ts";
import { parser } from "./parser.ts";

/** `first` is false for the later parts of a link that markup divides. */
export type DrawLink = (index: number, label: string, first: boolean) => ComponentChild;

/** A reply's headings rank below those of the page and the card. */
const HEADING_OFFSET = 2;

/** Elements are built from tokens and never from HTML, so text has no way to become markup. */
export function drawMarkdown(marked: string, drawLink: DrawLink): ComponentChild[] {
  let open: number | undefined;
  let lastDrawn: number | undefined;

  function words(content: string): ComponentChild[] {
    const spans = spansOf(content, open);
    open = spans.at(-1)?.link;
    return spans.map(({ text, link }) => {
      if (link === undefined || text === "") return text;
      const first = link !== lastDrawn;
      lastDrawn = link;
      return drawLink(link, text, first);
    });
  }

  function anchor(token: Token, label: () => ComponentChild[]): ComponentChild {
    const spans = spansOf(String(token.attrGet("href") ?? token.attrGet("src")), undefined);
    const target = spans.map(({ text }) => text).join("");
    const outer = open;
    const inTarget = spans.find(({ link }) => link !== undefined)?.link;
    if (inTarget !== undefined) open = inTarget;
    const children = label();
    if (inTarget !== undefined) open = spans.at(-1)?.link ?? outer;
    if ((inTarget ?? outer) !== undefined) return children;
    const isWeb = token.type !== "image" && /^(?:https?:\/\/|mailto:)/i.test(target);
    return h(isWeb ? "a" : "span", { href: isWeb ? target : undefined, title: target }, children);
  }

  /** Draws up to the token that closes the element being drawn. */
  function content(tokens: Iterator<Token>): ComponentChild[] {
    const nodes: ComponentChild[] = [];
    for (let next = tokens.next(); !next.done && next.value.nesting !== -1; next = tokens.next()) {
      nodes.push(node(next.value, () => content(tokens)));
    }
    return nodes;
  }

  function node(token: Token, inner: () => ComponentChild[]): ComponentChild {
    switch (token.type) {
      case "inline":
        return content((token.children ?? []).values());
      case "softbreak":
      case "hardbreak":
        return <br />;
      case "hr":
        return <hr />;
      case "code_inline":
        return <code>{words(token.content)}</code>;
      case "fence":
      case "code_block":
        return (
          <pre>
            {/[^\w+#-]/.test(token.info.trim()) && <span class="caption">{words(token.info)}</span>}
            <code>{words(token.content)}</code>
          </pre>
        );
      case "link_open":
        return anchor(token, inner);
      case "image":
        return anchor(token, () => words(`[image: ${token.content}]`));
      case "heading_open":
        return h(`h${Math.min(6, Number(token.tag[1]) + HEADING_OFFSET)}`, null, inner());
      case "ordered_list_open":
        return <ol start={Number(token.attrGet("start") ?? 1)}>{inner()}</ol>;
      case "table_open":
        return <table tabIndex={0}>{inner()}</table>;
      case "th_open":
      case "td_open":
        return h(token.tag, { style: token.attrGet("style") }, inner());
      default:
        if (token.nesting === 0) return words(token.content);
        return token.hidden ? inner() : h(token.tag, null, inner());
    }
  }

  return content(parser.parse(marked, {}).values());
}
