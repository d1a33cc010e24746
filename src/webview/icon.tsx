import type { JSX } from "preact";

/** A codicon that only decorates. `name~spin` turns, as in the editor. */
export function Icon({ name }: { name: string }): JSX.Element {
  return <span class={`codicon codicon-${name.replace("~", " codicon-modifier-")}`} aria-hidden="true" />;
}

export function IconButton(props: { icon: string; label: string; onClick: () => void }): JSX.Element {
  return (
    <button class="icon" title={props.label} aria-label={props.label} onClick={props.onClick}>
      <Icon name={props.icon} />
    </button>
  );
}
