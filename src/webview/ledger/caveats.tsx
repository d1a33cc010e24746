import type { JSX } from "preact";
import type { Caveat } from "../../protocol/run-events.ts";

const MEANINGS: Record<Caveat, [term: string, meaning: string]> = {
  unpriced: ["unknown", "A model has no price in pi. Its tokens are counted, and its cost is in no sum or chart."],
  "at-least": ["at least", "A reply was cut off before its usage arrived, so more may have been spent."],
  estimated: ["~", "Estimated: the provider gave no token counts, so they were counted here."],
  "list-price": ["list price", "A subscription paid. This is what the same use would cost through the API."],
};

/** Explains the labels that the table uses, and no others. */
export function Caveats({ caveats }: { caveats: Caveat[] }): JSX.Element | null {
  if (caveats.length === 0) return null;
  return (
    <ul class="caveats muted">
      {caveats.toSorted().map((caveat) => (
        <li key={caveat}>
          <b>{MEANINGS[caveat][0]}</b> {MEANINGS[caveat][1]}
        </li>
      ))}
    </ul>
  );
}
