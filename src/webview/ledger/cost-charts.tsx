import type { JSX } from "preact";
import type { Day, LedgerView } from "../../protocol/ledger.ts";
import type { Tally } from "../../protocol/run-events.ts";
import { formatCost, formatDollars } from "../../run/format.ts";
import { addTallies, NO_SPEND } from "../../run/tally.ts";

/** Rows past the costliest so many share one colour. */
const COLOURS = 6;
const FEWEST_SLOTS = 7;
const DATE_LABELS = 4;

interface Series {
  name: string;
  tally: Tally;
}

export function CostCharts({ view }: { view: LedgerView }): JSX.Element | null {
  const { rows, days, daysCut, total, query } = view;
  if (total.tally.cost === 0) return null;
  const named = rows.slice(0, rows.length > COLOURS + 1 ? COLOURS : undefined).map(({ name }) => name);
  const all = toSeries(rows, named, rows.length);
  const most = Math.max(...all.map(({ tally }) => tally.cost));
  return (
    <div class="charts">
      <section>
        <h2>Cost by day {daysCut && <span class="muted">latest {days.length} days</span>}</h2>
        <DayChart days={days} seriesOf={(day) => toSeries(day.rows, named, rows.length)} />
      </section>
      <section>
        <h2>Cost by {query.groupBy}</h2>
        <ul class="shares">
          {all.map(({ name, tally }, index) => (
            <li key={index}>
              <span class="label" title={name}>
                {name}
              </span>
              <svg aria-hidden="true">
                {tally.cost > 0 && (
                  <rect
                    class={`series-${index}`}
                    width={`${Math.max(1, (100 * tally.cost) / most)}%`}
                    height="100%"
                    rx="2"
                  />
                )}
              </svg>
              <span class="number">{formatCost(tally)}</span>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}

function toSeries(rows: Series[], named: string[], rowCount: number): Series[] {
  const series = named.map((name) => ({ name, tally: rows.find((row) => row.name === name)?.tally ?? NO_SPEND }));
  const others = {
    name: `${rowCount - named.length} others`,
    tally: sum(rows.filter(({ name }) => !named.includes(name))),
  };
  return rowCount > named.length ? [...series, others] : series;
}

function sum(rows: Series[]): Tally {
  return rows.reduce((total, { tally }) => addTallies(total, tally), NO_SPEND);
}

function DayChart({ days, seriesOf }: { days: Day[]; seriesOf: (day: Day) => Series[] }): JSX.Element {
  const top = roundUp(Math.max(...days.map(({ rows }) => sum(rows).cost)));
  const slot = 100 / Math.max(days.length, FEWEST_SLOTS);
  const labelEvery = Math.ceil(Math.max(days.length, FEWEST_SLOTS) / DATE_LABELS);
  return (
    <div class="days">
      <div class="scale muted" aria-hidden="true">
        {[top, top / 2, 0].map((dollars) => (
          <span key={dollars}>{formatDollars(dollars)}</span>
        ))}
      </div>
      <svg role="list" aria-label="Cost by day">
        {["0%", "50%", "100%"].map((y) => (
          <line key={y} x1="0" x2="100%" y1={y} y2={y} />
        ))}
        {days.map((day, index) => (
          <g key={day.date}>
            {day.rows.length > 0 && <DayBar day={day} series={seriesOf(day)} x={index * slot} slot={slot} top={top} />}
            {(days.length - 1 - index) % labelEvery === 0 && (
              <text x={`${(index + 0.5) * slot}%`} y="100%" dy="16" aria-hidden="true">
                {formatDay(day.date)}
              </text>
            )}
          </g>
        ))}
      </svg>
    </div>
  );
}

function DayBar(props: { day: Day; series: Series[]; x: number; slot: number; top: number }): JSX.Element {
  const { day, series, x, slot, top } = props;
  const parts = series
    .filter(({ tally }) => tally !== NO_SPEND)
    .map(({ name, tally }) => `${name}: ${formatCost(tally)}`);
  const lines = [`${formatDay(day.date)}: ${formatCost(sum(day.rows))}`, ...parts];
  let y = 100;
  return (
    <g role="listitem" aria-label={lines.join(", ")}>
      <title>{lines.join("\n")}</title>
      <rect class="reach" x={`${x}%`} width={`${slot}%`} height="100%" />
      {series.map(({ tally }, index) => {
        const height = (100 * tally.cost) / top;
        y -= height;
        const box = { x: `${x + slot * 0.15}%`, width: `${slot * 0.7}%`, y: `${y}%`, height: `${height}%` };
        return height > 0 && <rect key={index} class={`series-${index}`} {...box} />;
      })}
    </g>
  );
}

/** To a figure that halves neatly. */
function roundUp(dollars: number): number {
  const least = Math.max(dollars, 0.0002);
  const unit = 10 ** Math.floor(Math.log10(least));
  return unit * ([1, 2, 3, 4, 6, 8].find((steps) => steps * unit >= least) ?? 10);
}

function formatDay(date: string): string {
  return new Date(`${date}T12:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}
