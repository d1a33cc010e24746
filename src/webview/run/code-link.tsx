import { signal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import type { Place } from "../../protocol/panel.ts";
import { act } from "./page-state.ts";

const HOVER_DELAY_MS = 300;
const LEAVE_DELAY_MS = 150;

const hover = signal<{ anchor: Element; title: string; code: string | undefined } | undefined>(undefined);
let wanted: { anchor: Element; place: Place } | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;

addEventListener("keydown", ({ key }) => key === "Escape" && hide());
addEventListener("scroll", () => (hover.value = undefined));

function enter(anchor: Element, place: Place): void {
  hide();
  wanted = { anchor, place };
  timer = setTimeout(() => act({ type: "preview", place }), HOVER_DELAY_MS);
}

/** Gives the pointer time to reach the hover. */
function leave(): void {
  clearTimeout(timer);
  wanted = undefined;
  timer = setTimeout(hide, LEAVE_DELAY_MS);
}

function hide(): void {
  clearTimeout(timer);
  wanted = hover.value = undefined;
}

export function showPreview({ place, title, code }: { place: Place; title: string; code: string | undefined }): void {
  if (wanted?.place.runId !== place.runId || wanted.place.item !== place.item || wanted.place.link !== place.link)
    return;
  if (wanted.anchor.isConnected) hover.value = { anchor: wanted.anchor, title, code };
}

export function CodeLink(props: {
  place: Place;
  unconfirmed?: boolean;
  tabStop?: boolean;
  children: ComponentChildren;
}): JSX.Element {
  const { place, unconfirmed = false, tabStop = true } = props;
  function open(event: Event): void {
    event.stopPropagation();
    hide();
    act({ type: "open", place });
  }
  return (
    <a
      role="link"
      class={unconfirmed ? "code-link unconfirmed" : "code-link"}
      tabIndex={tabStop ? 0 : -1}
      aria-description={unconfirmed ? "unconfirmed" : undefined}
      onClick={open}
      onKeyDown={(event) => event.key === "Enter" && open(event)}
      onMouseEnter={(event) => enter(event.currentTarget, place)}
      onFocus={(event) => enter(event.currentTarget, place)}
      onMouseLeave={leave}
      onBlur={leave}
    >
      {props.children}
    </a>
  );
}

export function CodeHover(): JSX.Element | null {
  if (!hover.value) return null;
  const { anchor, title, code } = hover.value;
  const { top, bottom, left } = anchor.getBoundingClientRect();
  const side = top > innerHeight / 2 ? { bottom: `${innerHeight - top + 2}px` } : { top: `${bottom + 2}px` };
  return (
    <div class="hover-lane" style={side}>
      <span style={{ flexBasis: `${left}px` }} />
      <div class="hover" role="tooltip" onMouseEnter={() => clearTimeout(timer)} onMouseLeave={leave}>
        <p>{title}</p>
        {code && <pre>{code}</pre>}
      </div>
    </div>
  );
}
