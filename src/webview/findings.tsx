import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Severity } from "../protocol/api.ts";
import type { FindingRow, FindingsAction, FindingsView } from "../protocol/findings.ts";
import { plural } from "../run/format.ts";
import { Icon, IconButton } from "./icon.tsx";
import "./findings.css";

type Act = (verb: FindingsAction["verb"], rows: readonly FindingRow[]) => void;

const ICONS: Record<Severity, string> = { critical: "error", warning: "warning", suggestion: "info" };
const GROUPS: [Severity, string][] = [
  ["critical", "Critical"],
  ["warning", "Warnings"],
  ["suggestion", "Suggestions"],
];
const ROWS_AT_FIRST = 100;

export function Findings(props: { view: FindingsView; send: (action: FindingsAction) => void }): JSX.Element | null {
  const { rows, skipped, unlisted } = props.view;
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  if (rows.length === 0 && skipped.length === 0) return null;

  const act: Act = (verb, targets) => props.send({ type: "findings", verb, ids: targets.map(({ id }) => id) });
  const tick = (id: string): void =>
    setTicked(new Set(ticked.has(id) ? [...ticked].filter((it) => it !== id) : [...ticked, id]));
  const dismissed = rows.filter(({ state }) => state === "dismissed");
  const reported = rows.filter(({ state, news }) => state !== "dismissed" && news !== "unreported");
  const unreported = rows.filter(({ state, news }) => state !== "dismissed" && news === "unreported");
  const chosen = rows.filter(({ id, state }) => state === "open" && ticked.has(id));
  const critical = reported.filter(({ state, severity }) => state === "open" && severity === "critical");
  const compared = rows.some(({ news }) => news !== "new");
  const list = (group: FindingRow[]): JSX.Element => <List {...{ rows: group, compared, ticked, tick, act }} />;

  return (
    <section class="findings" aria-label="Findings">
      <div class="findings-head">
        <h3>Findings</h3>
        <span class="muted">{compared ? comparison(reported, unreported) : reported.length}</span>
        <span class="findings-buttons">
          {chosen.length > 0 && (
            <button
              class="primary"
              onClick={() => {
                act("fix", chosen);
                setTicked(new Set());
              }}
            >
              Fix {chosen.length} Ticked
            </button>
          )}
          {critical.length > 0 && <button onClick={() => act("fix", critical)}>Fix All Critical</button>}
        </span>
      </div>
      {GROUPS.map(([severity, heading]) => {
        const group = reported.filter((row) => row.severity === severity);
        return (
          group.length > 0 && (
            <div key={severity}>
              <h4>{heading}</h4>
              {list(group)}
            </div>
          )
        );
      })}
      {unlisted > 0 && (
        <p class="muted">The report has {plural(unlisted, "more finding")}, past the limit of this list.</p>
      )}
      {unreported.length > 0 && (
        <div>
          <h4>No longer reported</h4>
          {list(unreported)}
        </div>
      )}
      {dismissed.length > 0 && (
        <details>
          <summary>{dismissed.length} dismissed</summary>
          {list(dismissed)}
        </details>
      )}
      {skipped.length > 0 && (
        <details>
          <summary>{plural(skipped.length, "file")} skipped</summary>
          <ul class="findings-skipped">
            {skipped.map(({ path, reason }) => (
              <li key={path}>
                {path} <span class="muted">{reason}</span>
              </li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}

function comparison(reported: readonly FindingRow[], unreported: readonly FindingRow[]): string {
  const fresh = reported.filter(({ news }) => news === "new").length;
  return `${fresh} new · ${reported.length - fresh} still open · ${unreported.length} no longer reported`;
}

interface RowContext {
  /** Whether there was an earlier review to compare with. */
  compared: boolean;
  ticked: ReadonlySet<string>;
  tick: (id: string) => void;
  act: Act;
}

function List({ rows, ...context }: RowContext & { rows: readonly FindingRow[] }): JSX.Element {
  const [shown, setShown] = useState(ROWS_AT_FIRST);
  return (
    <ul>
      {rows.slice(0, shown).map((row) => (
        <Row key={row.id} row={row} {...context} />
      ))}
      {rows.length > shown && (
        <li>
          <button class="link" onClick={() => setShown(shown + ROWS_AT_FIRST)}>
            Show more ({rows.length - shown} left)
          </button>
        </li>
      )}
    </ul>
  );
}

function Row({ row, compared, ticked, tick, act }: RowContext & { row: FindingRow }): JSX.Element {
  const { id, severity, state, place, title } = row;
  const isOpen = state === "open";
  return (
    <li class={`finding ${severity} ${state}`}>
      <input
        type="checkbox"
        aria-label={`Tick ${place}: ${title}`}
        disabled={!isOpen}
        checked={isOpen && ticked.has(id)}
        onChange={() => tick(id)}
      />
      <span class="finding-severity" role="img" aria-label={severity}>
        <Icon name={ICONS[severity]} />
      </span>
      <div class="finding-text">
        <div>
          {title.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part))}
        </div>
        <button class="link" onClick={() => act("open", [row])}>
          {place}
        </button>
        {compared && row.news === "new" && <Tag text="new" hint="No earlier review reported this." />}
        {isOpen && row.news === "again" && <Tag text="still open" hint="An earlier review reported this too." />}
        {state === "outdated" && <Tag text="outdated" hint="The code that this was about has changed or gone." />}
        {state === "unplaced" && <Tag text="which file?" hint="Several files have this name. Open it to choose." />}
        {isOpen && row.unconfirmed && <Tag text="unconfirmed" hint="The line or the quoted code is not in the file." />}
      </div>
      <span class="finding-actions">
        {isOpen && <IconButton icon="wrench" label="Fix" onClick={() => act("fix", [row])} />}
        {state !== "dismissed" && <IconButton icon="comment" label="Ask" onClick={() => act("ask", [row])} />}
        {state === "dismissed" ? (
          <IconButton icon="discard" label="Restore" onClick={() => act("restore", [row])} />
        ) : (
          <IconButton icon="close" label="Dismiss" onClick={() => act("dismiss", [row])} />
        )}
      </span>
    </li>
  );
}

function Tag({ text, hint }: { text: string; hint: string }): JSX.Element {
  return (
    <span class="finding-tag" title={hint}>
      {text}
    </span>
  );
}
