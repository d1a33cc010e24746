import type { JSX } from "preact";
import type { Filter, Query } from "../../protocol/ledger.ts";

const CHOICES: { [K in keyof Filter]: { label: string; options: Record<Filter[K], string> } } = {
  groupBy: { label: "Group by", options: { agent: "Agent", model: "Model" } },
  period: { label: "Period", options: { window: "This window", today: "Today", "30-days": "30 days", all: "All" } },
  scope: { label: "Workspace", options: { workspace: "This workspace", everywhere: "Every workspace" } },
};

export function Filters(props: { filter: Filter; onChange: (change: Partial<Query>) => void }): JSX.Element {
  return (
    <div class="filters">
      {Object.entries(CHOICES).map(([key, { label, options }]) => (
        <div key={key}>
          <label for={key}>{label}</label>
          <select
            id={key}
            value={props.filter[key as keyof Filter]}
            onChange={({ currentTarget }) =>
              props.onChange({ [key]: currentTarget.value, ...(key === "groupBy" && { row: undefined }) })
            }
          >
            {Object.entries(options).map(([value, text]) => (
              <option key={value} value={value}>
                {text}
              </option>
            ))}
          </select>
        </div>
      ))}
    </div>
  );
}
