import { distance } from "fastest-levenshtein";
import { SubagentError } from "../protocol/errors.ts";

/** The name that was probably meant, for "did you mean". */
export function nearest(name: string, names: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  const reach = Math.max(2, typed.length / 3);
  return closest(typed, names, (candidate, edits) => edits <= reach || (typed.length > 2 && candidate.includes(typed)));
}

/** Those of this name. Throws, with the nearest name, if there is none. */
export function named<T extends { name: string }>(all: readonly T[], name: string, what: string): [T, ...T[]] {
  const [first, ...others] = all.filter((each) => each.name.normalize() === name.normalize());
  if (first) return [first, ...others];
  const names = all.map((each) => each.name);
  const near = nearest(name, names);
  throw new SubagentError("invalid", `There is no ${what} named "${name}".${near ? ` Did you mean ${near}?` : ""}`);
}

/** Stricter than `nearest`: the name that this is a slip of the finger away from. */
export function misspelt(name: string, names: Iterable<string>): string | undefined {
  const typed = name.toLowerCase();
  const letters = (word: string): string => word.split("").toSorted().join("");
  const alike = [...names].filter(({ length }) => Math.abs(length - typed.length) <= 2);
  const isSlip = (candidate: string, edits: number): boolean =>
    edits <= 1 || (edits === 2 && (candidate.length > 8 || letters(candidate) === letters(typed)));
  return closest(typed, alike, isSlip);
}

function closest(
  typed: string,
  names: Iterable<string>,
  accepts: (candidate: string, edits: number) => boolean,
): string | undefined {
  let best: string | undefined;
  let least = Infinity;
  for (const name of names) {
    const candidate = name.toLowerCase();
    if (typed.length > 2 * candidate.length) continue;
    const edits = distance(typed, candidate);
    if (edits < least && accepts(candidate, edits)) [best, least] = [name, edits];
  }
  return best;
}
