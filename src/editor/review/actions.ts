import * as vscode from "vscode";
import { LineMap } from "../../findings/anchors.ts";
import { fixTask, questionAbout } from "../../findings/briefs.ts";
import { type Finding, fileOf, isOpen, titleOf } from "../../findings/finding.ts";
import { printOf, snapshotOf } from "../../findings/snapshot.ts";
import type { Source } from "../../findings/source.ts";
import { SubagentError } from "../../protocol/errors.ts";
import type { FindingsAction } from "../../protocol/findings.ts";
import { headline, plural } from "../../run/format.ts";
import { findRun } from "../../run/select.ts";
import { withCures } from "../commands/launch.ts";
import { askText } from "../commands/pickers.ts";
import type { Services } from "../services.ts";
import { type Board, placeOf } from "./board.ts";
import { chooseFile, currentSource, folderOf, reveal, shownPath } from "./code.ts";

const MAX_CODE_LINES = 20;
const MAX_ANSWER_CHARS = 4000;

export type Actions = Record<FindingsAction["verb"], (findings: Finding[]) => Promise<void>>;

export function createActions(
  services: Pick<Services, "dispatcher" | "launch" | "showError" | "store">,
  board: Board,
): Actions {
  async function open([finding]: Finding[]): Promise<void> {
    const chosen = finding && (await chooseFile(finding.files));
    if (!finding || chosen === undefined) return;
    if (!fileOf(finding)) await board.change([finding], { files: [chosen] });
    await board.tracker.follow([finding]);
    const {
      files: [file = chosen],
      line,
      snapshot,
      outdated,
    } = finding;
    if (!outdated) await reveal(file, finding);
    else {
      const now = await currentSource(file);
      if (now === "missing") throw new SubagentError("invalid", `${shownPath(file)} no longer exists.`);
      const map = snapshot && typeof now === "object" && new LineMap(printOf(snapshot), printOf(snapshotOf(now)));
      await reveal(file, { line: map && line ? map.vicinity(line) : line }, false);
    }
    await board.show();
  }

  async function fix(chosen: Finding[]): Promise<void> {
    await board.tracker.follow(chosen);
    await board.show();
    const findings = chosen.filter(isOpen);
    const [first] = findings;
    if (!first) throw new SubagentError("invalid", "There is nothing left to fix: that code has changed.");
    const sources = new Map<string | undefined, Source>();
    for (const file of new Set(findings.flatMap(({ files }) => files))) {
      const found = await currentSource(file);
      if (typeof found === "object") sources.set(file, found.source);
    }
    const codeOf = ({ files: [file], line, endLine = line ?? 0, unconfirmed }: Finding): string[] =>
      line === undefined || unconfirmed
        ? []
        : (sources
            .get(file)
            ?.lines.slice(line - 1, endLine)
            .slice(0, MAX_CODE_LINES) ?? []);
    const cwd = folderOf(first.files[0] ?? "");
    const title =
      findings.length === 1
        ? headline(`Fix ${placeOf(first)}: ${titleOf(first).replaceAll("`", "")}`)
        : `Fix ${plural(findings.length, "finding")}`;
    await services.launch({ agent: "worker", task: fixTask(findings, cwd, codeOf), cwd }, { title });
  }

  async function ask([finding]: Finding[]): Promise<void> {
    const report = finding?.reports.findLast(({ news }) => news !== "unreported");
    if (!finding || !report) return;
    const question = await askText(`Ask ${finding.agent} about ${placeOf(finding)}`, "Your question");
    if (question === undefined) return;
    const { dispatchId, runId } = report;
    await board.tracker.follow([finding]);
    await vscode.commands.executeCommand("subagent.showRun", dispatchId, runId);
    const runNow = (): ReturnType<typeof findRun> => findRun(services.store.get(dispatchId), runId);
    const followUp = questionAbout(finding, runNow()?.step.cwd ?? "", question);
    const result = await withCures(services, () => services.dispatcher.resume(dispatchId, runId, followUp));
    const answer = result && runNow()?.output.slice(0, MAX_ANSWER_CHARS).toWellFormed();
    if (answer) await board.change([finding], { questions: [...finding.questions, { dispatchId, question, answer }] });
  }

  return {
    open,
    fix,
    ask,
    dismiss: (findings) => board.change(findings, { dismissed: true }),
    restore: (findings) => board.change(findings, { dismissed: false }),
  };
}
