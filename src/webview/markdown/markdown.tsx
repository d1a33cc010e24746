import type { ComponentChild, JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Link } from "../../protocol/links.ts";
import { Batched } from "../batched.tsx";
import { useNextFrame } from "../next-frame.ts";
import { drawMarkdown, type DrawLink } from "./draw.tsx";
import { advance, type Drawing } from "./drawing.ts";
import "./markdown.css";

const NO_LINKS: readonly Link[] = [];

export function Markdown(props: { text: string; links?: readonly Link[]; drawLink: DrawLink }): JSX.Element {
  const { text, links = NO_LINKS, drawLink } = props;
  const drawing = useRef<Drawing<ComponentChild> | undefined>(undefined);
  drawing.current = advance(drawing.current, text, links, (marked) => drawMarkdown(marked, drawLink));
  const { parts, complete } = drawing.current;
  useNextFrame(!complete);
  return (
    <div class="markdown">
      <Batched items={parts} size={8} draw={({ node }) => node} />
    </div>
  );
}
