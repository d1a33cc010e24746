import { existsSync } from "node:fs";
import * as vscode from "vscode";
import { LineMap } from "../../findings/anchors.ts";
import { checkoutsOf } from "../../findings/places.ts";
import { inWorkspace } from "../../findings/run-files.ts";
import { findMoved, printOf, snapshotOf } from "../../findings/snapshot.ts";
import type { Lines, Source } from "../../findings/source.ts";
import { SubagentError } from "../../protocol/errors.ts";
import type { Target } from "../../protocol/links.ts";
import type { RunState } from "../../run/state.ts";
import { moved } from "../../system/paths.ts";
import type { Links } from "../services.ts";
import { chooseFile, currentSource, reveal, shownPath } from "./code.ts";
import type { Reports } from "./reports.ts";

const PREVIEW = { around: 2, lines: 12, width: 200 };

interface Spot {
  file: string;
  source?: Source;
  lines: Partial<Lines>;
  /** The code is gone, and `lines` is only where it used to be. */
  isGone?: boolean;
}

/** A file of the user's checkout, in the run's worktree for as long as that is there. */
function whereItWorked(file: string, run: RunState): string {
  const [worktree, checkout] = checkoutsOf({ cwd: run.cwd, home: run.step.cwd });
  const copy = moved(file, checkout, worktree);
  return copy !== file && existsSync(copy) ? copy : file;
}

export function createLinks(reports: Reports): Links {
  /** Where the code that a run named is now. */
  async function follow(runId: string, named: string, { line, endLine }: Target): Promise<Spot | undefined> {
    const { run, dispatchId } = reports.locate(runId) ?? {};
    const original = run ? inWorkspace(named, run) : named;
    const then =
      dispatchId === undefined ? undefined : (await reports.record(dispatchId, runId)).snapshotFor(original, { line });
    let file: string | undefined = run ? whereItWorked(original, run) : original;
    let found = await currentSource(file);
    if (found === "missing") {
      const candidates = then ? (await reports.indexes(run?.step.cwd)).flatMap((index) => [...index.files()]) : [];
      file = then && (await findMoved(original, then.snapshot, candidates));
      if (file === undefined) return undefined;
      found = await currentSource(file);
    }
    if (typeof found !== "object") return { file, lines: { line, endLine } };
    const { source } = found;
    if (!then?.counts || line === undefined) return { file, source, lines: { line, endLine } };
    const map = new LineMap(printOf(then.snapshot), printOf(snapshotOf(found)));
    const lines = map.follow({ line, endLine });
    return { file, source, lines: lines ?? { line: map.vicinity(line) }, isGone: !lines };
  }

  return {
    async find(text, run) {
      const dispatchId = reports.locate(run.id)?.dispatchId;
      const record = dispatchId === undefined ? undefined : await reports.record(dispatchId, run.id);
      const links = record?.linksOf(text) ?? (await reports.read(text, run)).links;
      if (run.cwd === run.step.cwd) return links;
      return links.map((link) => ({ ...link, files: link.files.map((file) => whereItWorked(file, run)) }));
    },

    async open(runId, target) {
      const named = await chooseFile(target.files);
      if (named === undefined) return;
      const spot = await follow(runId, named, target);
      if (!spot) throw new SubagentError("invalid", `${shownPath(named)} no longer exists.`);
      await reveal(spot.file, spot.lines, !spot.isGone);
      if (spot.isGone) vscode.window.setStatusBarMessage("$(history) That code has changed since the report", 6000);
    },

    async preview(runId, target) {
      const [named, another] = target.files;
      if (named === undefined || another !== undefined) return undefined;
      const spot = await follow(runId, named, target);
      if (!spot) return "This file no longer exists.";
      if (spot.isGone) return "This code has changed since the report.";
      return spot.source && !spot.source.text.includes("\0") ? excerpt(spot.source, spot.lines) : undefined;
    },
  };
}

function excerpt({ lines, lineCount }: Source, { line, endLine = line }: Partial<Lines>): string {
  if (line !== undefined && line > lineCount) return `The file ends at line ${lineCount}.`;
  const first = Math.max(1, (line ?? 1) - PREVIEW.around);
  const last = Math.min(lineCount, first + PREVIEW.lines - 1, (endLine ?? Infinity) + PREVIEW.around);
  const rows = lines.slice(first - 1, last).map((text, index) => {
    const number = first + index;
    const mark = line !== undefined && number >= line && number <= (endLine ?? line) ? "›" : " ";
    return `${mark} ${String(number).padStart(String(last).length)}  ${text.slice(0, PREVIEW.width)}`;
  });
  return rows.join("\n");
}
