import type { ComponentChild, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Place } from "../../protocol/panel.ts";
import { isCut, withEllipsis } from "../../run/cut.ts";
import { headline } from "../../run/format.ts";
import type { Item, RunState } from "../../run/state.ts";
import { isDelegation } from "../../run/tool-line.ts";
import { Batched } from "../batched.tsx";
import { Icon } from "../icon.tsx";
import type { DrawLink } from "../markdown/draw.tsx";
import { Markdown } from "../markdown/markdown.tsx";
import { CodeLink } from "./code-link.tsx";
import { firstWords, latestWords } from "./excerpts.ts";
import { FoldRow, OpenWhole } from "./fold.tsx";
import { ToolCall } from "./tool-call.tsx";

type Prose = Extract<Item, { kind: "text" | "thinking" }>;

export function Transcript(props: { run: RunState; drawDelegated: (callId: string) => ComponentChild }): JSX.Element {
  const { id: runId, items, cwd } = props.run;
  function draw(item: Item, index: number): ComponentChild {
    const place = { runId, item: index };
    switch (item.kind) {
      case "prompt":
        return <Prompt text={item.text} place={place} />;
      case "text":
        return <Reply item={item} place={place} />;
      case "thinking":
        return <Thinking item={item} place={place} />;
      case "tool":
        return [
          <ToolCall call={item} place={place} cwd={cwd} />,
          isDelegation(item.name) && props.drawDelegated(item.callId),
        ];
      case "notice":
        return (
          <p class={`notice ${item.level}`}>
            <Icon name={item.level} />
            <span>{withEllipsis(item.text)}</span>
          </p>
        );
    }
  }
  return (
    <div class="transcript">
      <Batched items={items} size={32} draw={draw} />
    </div>
  );
}

function Reply({ item, place }: { item: Prose; place: Place }): JSX.Element {
  const cutOff = isCut(item.text.slice(-1));
  const drawLink: DrawLink = (link, label, first) => (
    <CodeLink place={{ ...place, link }} unconfirmed={item.links?.[link]?.unconfirmed} tabStop={first}>
      {label}
    </CodeLink>
  );
  return (
    <div class="reply">
      <Markdown text={cutOff ? item.text.slice(0, -1) : item.text} links={item.links} drawLink={drawLink} />
      {cutOff && <OpenWhole place={place} />}
    </div>
  );
}

function Thinking({ item, place }: { item: Prose; place: Place }): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <div class="thinking">
      <FoldRow open={open} onToggle={setOpen} icon="lightbulb" label="Thinking">
        <span class="aside">
          {!open && (item.draft === undefined ? firstWords(item.text) : latestWords(item.text))}
        </span>
      </FoldRow>
      {open && <Reply item={item} place={place} />}
    </div>
  );
}

function Prompt({ text, place }: { text: string; place: Place }): JSX.Element {
  const [open, setOpen] = useState(false);
  if (text.length < 300 && text.split("\n").length <= 4) return <p class="prompt">{text}</p>;
  return (
    <div class="long-prompt">
      <FoldRow open={open} onToggle={setOpen} icon="comment" label={place.item === 0 ? "Task" : "Message"}>
        <span class="aside">{!open && headline(text, 160)}</span>
      </FoldRow>
      {open && <p class="prompt">{withEllipsis(text)}</p>}
      {open && isCut(text) && <OpenWhole place={place} />}
    </div>
  );
}
