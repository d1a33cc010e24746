import { headline } from "../run/format.ts";
import { formatPlace } from "../run/tool-line.ts";
import { relativeTo } from "../system/paths.ts";
import { FINDING_ID } from "./claim.ts";
import { type Finding, fileOf } from "./finding.ts";

const MAX_LISTED = 60;
const STILL_HOLDS = /\b(?:still|remains?|persists?|unresolved|unfixed|not (?:yet )?(?:fixed|resolved|addressed))\b|仍/i;
const SETTLED =
  /(?:F-[a-z0-9]{4}\W{1,6}(?:and \W{0,3})?){1,20}(?:(?:is|are|was|were|has|have|been|now|both|all) ){0,4}(?:fixed|resolved|addressed|no longer)\b(?! only| for| in part)/gi;

function placeIn(cwd: string, finding: Finding): string {
  return formatPlace({ ...finding, path: relativeTo(cwd, finding.files[0] ?? "") });
}

/** What a reviewer is told of earlier reviews. Findings in files that its task names come first. */
export function noteFor(findings: readonly Finding[], cwd: string, task: string): string | undefined {
  const current = findings.filter((finding) => !finding.outdated && fileOf(finding)).toReversed();
  const opening = task.slice(0, 200_000);
  const files = new Set(current.map(({ files: [file = ""] }) => file));
  const named = new Set([...files].slice(0, 200).filter((file) => opening.includes(relativeTo(cwd, file))));
  const ranked = current.toSorted((a, b) => Number(named.has(b.files[0] ?? "")) - Number(named.has(a.files[0] ?? "")));
  const section = (heading: string, dismissed: boolean): string[] => {
    const group = ranked.filter((finding) => finding.dismissed === dismissed);
    const lines = group
      .slice(0, MAX_LISTED)
      .map((each) => `- [${each.id}] \`${placeIn(cwd, each)}\` (${each.severity}) - ${headline(each.message, 200)}`);
    const more = group.length > MAX_LISTED ? [`(and ${group.length - MAX_LISTED} more)`] : [];
    return group.length === 0 ? [] : [[heading, ...lines, ...more].join("\n")];
  };
  const sections = [
    ...section(
      "Open findings of earlier reviews. If one is in the code that you review and still holds, report it again with its id first, as written here. Leave it out if it is fixed.",
      false,
    ),
    ...section("The user dismissed these findings. Do not report them again, in any words.", true),
  ];
  return sections.length > 0 ? sections.join("\n\n") : undefined;
}

/** The ids that a report, without repeating their findings, says still hold. */
export function upheldIn(report: string): Set<string> {
  if (!FINDING_ID.test(report)) return new Set();
  const ids = new RegExp(FINDING_ID, "g");
  const lines = report.split("\n").filter((line) => STILL_HOLDS.test(line));
  return new Set(lines.flatMap((line) => line.replace(SETTLED, "").match(ids) ?? []));
}

/** The worker's task. `codeOf` gives a finding's lines as they are now. */
export function fixTask(findings: readonly Finding[], cwd: string, codeOf: (finding: Finding) => string[]): string {
  const entries = findings.map((finding, index) => {
    const doubt = finding.unconfirmed ? " The line could not be confirmed, so find the code first." : "";
    const code = codeOf(finding).map((line) => `    ${line}`);
    const parts = [`${index + 1}. \`${placeIn(cwd, finding)}\` (${finding.severity}).${doubt}`, finding.message];
    return [...parts, ...(code.length > 0 ? ["", ...code] : [])].join("\n");
  });
  const these = findings.length === 1 ? "this review finding" : "these review findings";
  return [
    `Fix ${these}, and change nothing else. The line numbers are current. If a finding is mistaken, leave the code and say why.`,
    ...entries,
  ].join("\n\n");
}

export function questionAbout(finding: Finding, cwd: string, question: string): string {
  const where = finding.outdated ? "whose code has since changed" : `now at \`${placeIn(cwd, finding)}\``;
  return `A question about your finding "${headline(finding.message, 300)}", ${where}. Answer it briefly, without repeating your report.\n\n${question}`;
}
