import type { ComponentChildren, JSX } from "preact";
import type { Place } from "../../protocol/panel.ts";
import { Icon } from "../icon.tsx";
import { act } from "./page-state.ts";
import { holdStill } from "./scroll.ts";

/** A row that opens on a click anywhere in it. `rest` stays outside the button, so it may hold a link. */
export function FoldRow(props: {
  open: boolean;
  onToggle: (open: boolean) => void;
  icon: string;
  label: string;
  /** Read out after the label, to tell rows apart. */
  description?: string;
  children?: ComponentChildren;
}): JSX.Element {
  const { open, onToggle, icon, label, description } = props;
  function toggle(): void {
    holdStill();
    onToggle(!open);
  }
  return (
    <div class="row" onClick={toggle}>
      <button class="toggle" aria-expanded={open} aria-description={description}>
        <Icon name={icon} />
        {label}
      </button>
      {props.children}
      <span class="chevron">
        <Icon name={open ? "chevron-down" : "chevron-right"} />
      </span>
    </div>
  );
}

export function OpenWhole({ place }: { place: Place }): JSX.Element {
  return (
    <p class="whole muted">
      Too long to show in full.{" "}
      <button class="link" onClick={() => act({ type: "open-whole", place })}>
        Open the whole text
      </button>
    </p>
  );
}
