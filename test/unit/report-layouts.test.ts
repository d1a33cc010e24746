// One review, written in every combination of the ways in which models lay findings out.
import { expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { readIn } from "../support/reports.ts";

const CODE = "code\n".repeat(60);
const root = tempDir({ "cart.ts": CODE, "pool.ts": CODE, "other.ts": CODE });
const FINDINGS = [
  { severity: "critical", section: "Critical", tag: "High", place: "cart.ts:42", title: "Total ignores quantity" },
  { severity: "critical", section: "Critical", tag: "High", place: "pool.ts:7", title: "Password is logged" },
  { severity: "warning", section: "Warnings", tag: "Medium", place: "cart.ts:50", title: "Rounds too early" },
  { severity: "warning", section: "Warnings", tag: "Medium", place: "pool.ts:30", title: "Queue is unbounded" },
  { severity: "suggestion", section: "Suggestions", tag: "Low", place: "cart.ts:9", title: "Name is unclear" },
];

const MARKS = { bullets: () => "- ", numbers: (n) => `${n}. `, headings: (n) => `### ${n}. ` };
const OPENINGS = {
  "place first": (tag, title, place) => [`${tag && `**${tag.trim()}** `}\`${place}\` - ${title}.`],
  "place in brackets": (tag, title, place) => [`**${tag}${title}** (\`${place}\`)`],
  "place after a dash": (tag, title, place) => [`**${tag}${title}** — \`${place}\``],
  "place in a field": (tag, title, place) => [`**${tag}${title}**`, `**Location:** \`${place}\``],
  "place on its own line": (tag, title, place) => [`**${tag}${title}**`, `\`${place}\``],
  "place in prose": (tag, title, place) => [
    `**${tag}${title}**`,
    `The code at \`${place}\` is wrong for every caller.`,
  ],
};
const DETAILS = [
  [],
  ["This breaks checkout for most users."],
  ["It is called from `other.ts:3`, which trusts it."],
  ["This breaks checkout.", "**Fix:** do as `other.ts:3` does."],
  ["**Suggestion:** do as `other.ts:3` does."],
  ["Change it to:", "```ts\nconst fixed = 1;\n```"],
];
const STYLES = [true, false].flatMap((tagged) =>
  [true, false].flatMap((indented) => ["\n", "\n\n"].map((gap) => ({ tagged, indented, gap }))),
);

function write(mark, opening, details, { tagged, indented, gap }) {
  const entries = FINDINGS.map(({ section, tag, place, title }, index) => {
    const [first, ...rest] = [...opening(tagged ? `[${tag}] ` : "", title, place), ...details];
    const start = mark(index + 1);
    const indent = indented && !start.startsWith("#") ? " ".repeat(start.length) : "";
    const heading = tagged || FINDINGS[index - 1]?.section === section ? "" : `## ${section}\n\n`;
    return heading + [start + first, ...rest.map((text) => text.replace(/^/gm, indent))].join(gap);
  });
  return entries.join("\n\n");
}

for (const [marks, mark] of Object.entries(MARKS)) {
  test.each(Object.entries(OPENINGS))(`${marks}, %s`, async (_name, opening) => {
    for (const report of DETAILS.flatMap((details) => STYLES.map((style) => write(mark, opening, details, style)))) {
      const { findings } = await readIn(root, report);
      expect(findings, report).toEqual(FINDINGS.map(({ severity, place }) => `${severity} ${place}`));
    }
  });
}
