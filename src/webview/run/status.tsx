import type { JSX } from "preact";
import { STATUS_LABELS } from "../../run/format.ts";
import { STATUS_ICONS } from "../../run/listing.ts";
import { statusOf } from "../../run/select.ts";
import type { RunState } from "../../run/state.ts";
import { Icon } from "../icon.tsx";

export type Standing = keyof typeof STATUS_LABELS | "waiting";

const ICONS: Record<Standing, string> = { ...STATUS_ICONS, waiting: "bell-dot" };

export function standingOf(run: RunState): Standing {
  return run.questions.length > 0 ? "waiting" : statusOf(run);
}

export function standingLabel(standing: Standing): string {
  return standing === "waiting" ? "Needs you" : STATUS_LABELS[standing];
}

export function StandingIcon({ standing }: { standing: Standing }): JSX.Element {
  return (
    <span class={`standing ${standing}`}>
      <Icon name={ICONS[standing]} />
    </span>
  );
}
