import type { RunContext, RunHooks } from "../../dispatch/ports.ts";
import { noteFor, upheldIn } from "../../findings/briefs.ts";
import { converge } from "../../findings/converge.ts";
import { type Finding, fileOf } from "../../findings/finding.ts";
import type { Reading } from "../../findings/report.ts";
import { workspacePath } from "../../findings/places.ts";
import { filesEdited, filesGiven, filesTouched, inWorkspace, roleOf } from "../../findings/run-files.ts";
import type { Reference } from "../../protocol/api.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Target } from "../../protocol/links.ts";
import type { RunState } from "../../run/state.ts";
import { paced } from "../../system/pace.ts";
import { isWithin } from "../../system/paths.ts";
import type { Services } from "../services.ts";
import type { Board } from "./board.ts";
import { foldersOnDisk, type Reports } from "./reports.ts";

/** Of one report, in the editor. The API's result has them all. */
const MAX_FINDINGS = 500;
/** With more findings than this, the result does not wait for the editor to show them. */
const MAX_AWAITED = 50;

export function createHooks({ log }: Pick<Services, "log">, board: Board, reports: Reports): RunHooks {
  async function note(run: RunState): Promise<{ note: string } | undefined> {
    await board.load();
    const findings = board.book.all();
    if (roleOf(run) !== "reviewer" && !findings.some(({ agent }) => agent === run.step.agent)) return undefined;
    const { cwd, task } = run.step;
    const root = foldersOnDisk().find(({ path }) => isWithin(path, cwd))?.path ?? cwd;
    const nearby = findings.filter(({ files: [file = ""] }) => isWithin(root, file));
    // In a chain, the step before may have changed their code a moment ago.
    await board.tracker.catchUp(nearby);
    const text = noteFor(nearby, cwd, task);
    return text === undefined ? undefined : { note: text };
  }

  async function file({ dispatch, run }: RunContext, reading: Reading, isComplete: boolean): Promise<void> {
    await board.load();
    // A worker that lists the faults which it has mended reports none.
    const mended = roleOf(run) === "reviewer" ? new Set() : inCheckout(run, filesEdited(run));
    const reported = reading.findings.filter((each) => !mended.has(fileOf(each) ?? ""));
    if (reported.length === 0 && board.book.isEmpty) return;
    if (reported.length > MAX_FINDINGS) {
      await (await reports.record(dispatch.id, run.id)).addLeftOut({ unlisted: reported.length - MAX_FINDINGS });
    }
    const isFollowUp = run.before.tally.turns > 0;
    const review = {
      dispatchId: dispatch.id,
      runId: run.id,
      agent: run.agent,
      upheld: upheldIn(run.output),
      covers: !isComplete || isFollowUp ? () => false : coverageOf({ dispatch, run }, reading),
    };
    await board.tracker.exclusively(async () => {
      board.book.add(await paced(converge(board.book.all(), reported.slice(0, MAX_FINDINGS), reading.sources, review)));
    });
    // The report was checked against the disk, and the user may have typed since.
    await board.tracker.follow(board.book.all().filter(({ files: [path = ""] }) => reading.sources.has(path)));
    await board.show();
    void board.sync();
  }

  return {
    beforeRun({ run }) {
      return run.session !== undefined || (board.isLoaded && board.book.isEmpty) ? undefined : note(run);
    },

    async afterRun(context, { status }) {
      const { run } = context;
      const reading = await reports.read(run.output, run);
      // The panel links each block of a reply on its own.
      for (const item of run.items.slice(-8)) {
        if (item.kind === "text" && item.text !== run.output && run.output.includes(item.text))
          await reports.read(item.text, run);
      }
      if (!run.step.coordinator && (reading.findings.length > 0 || roleOf(run) === "reviewer")) {
        const filed = file(context, reading, status === "ok");
        if (reading.findings.length <= MAX_AWAITED) await filed;
        else filed.catch((error: unknown) => log.error(`Could not list the findings: ${messageOf(error)}`));
      }
      const folders = foldersOnDisk();
      const toReference = ({ files: [path = ""], line, endLine }: Target): Reference => ({
        path: workspacePath(path, folders),
        ...(line !== undefined && { line }),
        ...(endLine !== undefined && { endLine }),
      });
      const findings = reading.findings
        .filter(fileOf)
        .map((each) => ({ ...toReference(each), severity: each.severity, message: each.message }));
      return { references: reading.references.map(toReference), findings };
    },
  };
}

function inCheckout(run: RunState, files: readonly string[]): Set<string> {
  return new Set(files.map((file) => inWorkspace(file, run)));
}

/** Which earlier findings a run had the chance to report: its own agent's, in the files that it was given or looked at. */
function coverageOf(
  { dispatch, run }: Pick<RunContext, "dispatch" | "run">,
  reading: Reading,
): (finding: Finding) => boolean {
  const given = filesGiven(run);
  const files = inCheckout(
    run,
    given.length > 0 ? given : [...filesTouched(run), ...reading.references.flatMap((link) => link.files)],
  );
  const peers = new Set(
    dispatch.runs
      .filter(({ stage, parent }) => stage === run.stage && parent?.callId === run.parent?.callId)
      .map(({ id }) => id),
  );
  return (finding) =>
    finding.agent === run.agent &&
    (files.size === 0 || files.has(fileOf(finding) ?? "")) &&
    !finding.reports.some(({ runId }) => peers.has(runId));
}
