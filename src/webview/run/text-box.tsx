import type { JSX } from "preact";

/** Enter submits a short text, and Ctrl+Enter or Cmd+Enter a long one, in which Enter is a new line. */
export function TextBox(props: {
  label: string;
  value: string;
  long?: boolean;
  readOnly?: boolean;
  onChange: (value: string) => void;
  onSubmit: () => void;
}): JSX.Element {
  const { label, value, long = false, readOnly, onChange, onSubmit } = props;
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.isComposing || event.shiftKey) return;
    if (long && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    onSubmit();
  }
  return (
    <textarea
      class={long ? "long" : undefined}
      rows={1}
      aria-label={label}
      placeholder={label}
      spellcheck={!long}
      readOnly={readOnly}
      value={value}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}
