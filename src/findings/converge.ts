import { randomInt } from "node:crypto";
import type { Work } from "../system/pace.ts";
import { type Finding, fileOf, isUnreported, moveTo, stamp } from "./finding.ts";
import { type Gist, gistOf, likeness } from "./likeness.ts";
import type { Reading, Reported } from "./report.ts";
import { snapshotOf } from "./snapshot.ts";

export interface Review {
  dispatchId: string;
  runId: string;
  agent: string;
  /** Whether the run's silence about an earlier finding means something. */
  covers(finding: Finding): boolean;
  /** Earlier findings that the report says still hold, by id alone. */
  upheld: ReadonlySet<string>;
}

const SAME_FAULT = 0.62;
/** A place that no quote vouches for may be this many lines off. */
const MISCOUNT = 3;

/** Folds a report into the findings so far, which it changes in place. Returns those that are new. */
export function* converge(
  known: readonly Finding[],
  reported: readonly Reported[],
  sources: Reading["sources"],
  review: Review,
): Work<Finding[]> {
  const byFile = Map.groupBy(known, ({ files }) => files.join("\0"));
  for (const [file, findings] of byFile) {
    const source = sources.get(file);
    if (source) moveTo(findings, snapshotOf(source));
    yield;
  }

  const gists = new Map<string, Gist>();
  const gist = (text: string): Gist => {
    const found = gists.get(text) ?? gistOf(text);
    gists.set(text, found);
    return found;
  };
  const pairs: { report: Reported; finding: Finding; score: number }[] = [];
  for (const report of reported) {
    const code = gist(sources.get(fileOf(report) ?? "")?.source.lines[(report.line ?? 0) - 1] ?? "");
    const named = known.find(({ id }) => id === report.repeats);
    if (named) pairs.push({ report, finding: named, score: Infinity });
    for (const finding of byFile.get(report.files.join("\0")) ?? []) {
      const nearness = nearnessOf(finding, report);
      const alike = nearness === 0 ? 0 : likeness(gist(finding.message), gist(report.message), code);
      if (alike >= SAME_FAULT) pairs.push({ report, finding, score: nearness + alike });
    }
    yield;
  }

  // One report's findings are distinct by its own word, so each earlier finding matches only one of them.
  const matches = new Map<Reported, Finding>();
  const seen = new Set<Finding>();
  for (const { report, finding } of pairs.toSorted((a, b) => b.score - a.score)) {
    if (matches.has(report) || seen.has(finding)) continue;
    matches.set(report, finding);
    seen.add(finding);
  }

  const added: Finding[] = [];
  const said = new Set<string>();
  const ids = new Set(known.map(({ id }) => id));
  for (const report of reported) {
    yield;
    const { files, line, endLine, severity, message, unconfirmed, quoted } = report;
    const key = JSON.stringify([files, line, message]);
    if (said.has(key)) continue;
    said.add(key);
    const source = sources.get(fileOf(report) ?? "");
    const place = {
      files,
      line,
      endLine,
      unconfirmed,
      quoted,
      outdated: false,
      snapshot: source && snapshotOf(source),
    };
    const match = matches.get(report);
    const finding = match ?? {
      id: newId(ids),
      agent: review.agent,
      severity,
      message,
      ...place,
      dismissed: false,
      reports: [],
      questions: [],
      changedAt: 0,
    };
    // A place that has been checked does not give way to one that has not.
    if (match && (match.outdated || quoted || (match.unconfirmed && !unconfirmed))) Object.assign(match, place);
    finding.severity = severity;
    list(finding, review, match ? "again" : "new");
    if (!match) added.push(finding);
  }

  for (const finding of known) {
    if (seen.has(finding) || finding.dismissed) continue;
    if (review.upheld.has(finding.id)) list(finding, review, "again");
    else if (review.covers(finding) && !(finding.outdated && isUnreported(finding)))
      list(finding, review, "unreported");
  }
  return added;
}

/** 0 if the two cannot be about the same code. */
function nearnessOf(finding: Finding, report: Reported): number {
  if (finding.line === undefined || report.line === undefined) return finding.line === report.line ? 3 : 1;
  if (finding.outdated || finding.unconfirmed || report.unconfirmed) return 1;
  const gap = Math.max(finding.line - (report.endLine ?? report.line), report.line - (finding.endLine ?? finding.line));
  if (gap <= 0) return 3;
  return gap <= MISCOUNT && !(finding.quoted && report.quoted) ? 2 : 0;
}

function list(finding: Finding, { dispatchId, runId }: Review, news: Finding["reports"][number]["news"]): void {
  const earlier = finding.reports.find((report) => report.runId === runId);
  if (!earlier) finding.reports.push({ dispatchId, runId, news });
  else if (earlier.news === "unreported") earlier.news = news;
  stamp(finding);
}

/** Random rather than counted, as two windows may each be adding one. */
function newId(taken: Set<string>): string {
  const id = `F-${randomInt(36 ** 3, 36 ** 4).toString(36)}`;
  if (taken.has(id)) return newId(taken);
  taken.add(id);
  return id;
}
