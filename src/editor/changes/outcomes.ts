import type { Outcome } from "../../changes/undo.ts";
import type { Naming } from "../../changes/view.ts";
import { inert } from "../inert.ts";

const MOST_NAMED = 3;

/** A few files by name, for a notification. */
export function listed(files: readonly string[], name: Naming): string {
  const rest = files.length > MOST_NAMED ? [`${files.length - MOST_NAMED} more`] : [];
  return inert(new Intl.ListFormat("en").format([...files.slice(0, MOST_NAMED).map(name), ...rest]));
}

/** Says which files were left as they are, and why. Empty if none was. */
export function troubleOf({ conflicts, failures }: Outcome, name: Naming): string {
  const names = (files: readonly { file: string }[]): string =>
    listed(
      files.map(({ file }) => file),
      name,
    );
  return [
    ...(conflicts.length > 0
      ? [`Later changes to ${names(conflicts)} conflict with it, and were not overwritten.`]
      : []),
    ...(failures[0] ? [`${names(failures)} could not be written: ${inert(failures[0].message)}`] : []),
  ].join(" ");
}
