import * as vscode from "vscode";
import { type Changes, STILL_RUNNING } from "../../changes/changes.ts";
import type { Journal, Step } from "../../changes/journal.ts";
import { type FileChange, kindOf, type Scope, summarise } from "../../changes/summary.ts";
import { type Direction, plan } from "../../changes/undo.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { plural } from "../../run/format.ts";
import type { RunStore } from "../../run/store.ts";
import { inert } from "../inert.ts";
import type { Buffers } from "./buffers.ts";
import { openConflict } from "./diffs.ts";
import { listed, troubleOf } from "./outcomes.ts";
import { saveFiles } from "./saving.ts";

export interface Parts {
  changes: Changes;
  buffers: Buffers;
  store: RunStore;
  /** Shows the error of work that nothing awaits, such as a notification's button. */
  attempt(work: () => Promise<unknown>): void;
}

const WORDS = {
  undo: { verb: "Undo", past: "Undid", done: "Undone", opposite: "redo" },
  redo: { verb: "Redo", past: "Redid", done: "Redone", opposite: "undo" },
} as const;
const MOST_CONFIRMED = 15;

/** For a command, which has no card to show its result. */
export async function turnLast(parts: Parts, direction: Direction): Promise<void> {
  if (parts.changes.recording.isBusy) throw new SubagentError("refused", STILL_RUNNING);
  const dispatchId = await parts.changes.latest();
  if (dispatchId === undefined) return void vscode.window.showInformationMessage("No run has changed this workspace.");
  await turnScope(parts, dispatchId, {}, direction, true);
}

export async function turnScope(
  parts: Parts,
  dispatchId: string,
  scope: Scope,
  direction: Direction,
  announce = false,
): Promise<void> {
  const { changes, buffers, store } = parts;
  const { verb, past, done, opposite } = WORDS[direction];
  if (store.get(dispatchId)?.runs.some(({ id, phase }) => phase !== "ended" && id === (scope.runId ?? id))) {
    throw new SubagentError("refused", STILL_RUNNING);
  }
  const [journal, name] = await Promise.all([changes.journal(dispatchId), changes.naming()]);
  const all = await changes.undoable(journal, scope);
  const due = all.filter((step) => journal.isUndone(step) === (direction === "redo"));
  if (due.length === 0) {
    const waiting = [...journal.checkouts.values()].some(({ state }) => state === "waiting");
    const notes = new Set([...journal.notes.values()].flatMap((texts) => [...texts]));
    const why = waiting ? ["Its work has not been applied."] : [...notes];
    return void vscode.window.showInformationMessage(inert([`The run has nothing to ${direction}.`, ...why].join(" ")));
  }
  const doubtful = direction === "undo" && due.some(({ shell }) => shell);
  const steps = doubtful ? await confirm(journal, due, name) : due;
  if (steps.length === 0) return;

  await saveFiles([...new Set(steps.map(({ file }) => file))]);
  const outcome = await changes.turn(journal, steps, direction);
  await buffers.catchUp();
  const summary = outcome.written.length > 0 ? `${past} the changes to ${listed(outcome.written, name)}.` : "";
  const trouble = troubleOf(outcome, name);
  const [conflict] = outcome.conflicts;
  if (conflict) await openConflict(dispatchId, conflict, done);
  if (trouble) void vscode.window.showWarningMessage(`${verb} is not complete. ${trouble} ${summary}`.trim());
  else if (announce) {
    parts.attempt(async () => {
      const chosen = await vscode.window.showInformationMessage(summary, WORDS[opposite].verb);
      if (chosen) await turnScope(parts, dispatchId, scope, opposite, true);
    });
  }
}

export async function showConflict({ changes }: Parts, dispatchId: string, scope: Scope): Promise<void> {
  const journal = await changes.journal(dispatchId);
  const steps = (await changes.undoable(journal, scope)).filter(({ id }) => journal.conflicts.has(id));
  const [first] = steps;
  if (!first) return;
  const direction = journal.isUndone(first) ? "redo" : "undo";
  const { file, to } = await plan(journal, steps, direction, first.file);
  await openConflict(dispatchId, { file, wanted: to }, WORDS[direction].done);
}

/** The steps that the user agrees to undo. */
async function confirm(journal: Journal, steps: Step[], name: (file: string) => string): Promise<Step[]> {
  const byShell = (change: FileChange): boolean => change.steps.some(({ shell }) => shell);
  const files = (await summarise(journal, steps)).toSorted((a, b) => Number(byShell(b)) - Number(byShell(a)));
  const describe = (change: FileChange): string => `${kindOf(change)}${byShell(change) ? ", shell" : ""}`;
  const detail = [
    'Those marked "shell" changed while a command ran, so they may be the work of a terminal, a formatter or git pull.',
    "",
    ...files.slice(0, MOST_CONFIRMED).map((change) => `${name(change.file)} (${describe(change)})`),
    ...(files.length > MOST_CONFIRMED ? [`and ${files.length - MOST_CONFIRMED} more`] : []),
  ].join("\n");
  const buttons = files.length > 1 ? ["Undo", "Choose Files…"] : ["Undo"];
  const question = `Undo the changes to ${plural(files.length, "file")}?`;
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);
  if (answer !== "Choose Files…") return answer ? steps : [];
  const items = files.map((change) => ({
    label: inert(name(change.file)),
    description: describe(change),
    picked: true,
    change,
  }));
  const chosen = await vscode.window.showQuickPick(items, {
    title: "Files to Undo",
    canPickMany: true,
    ignoreFocusOut: true,
    matchOnDescription: true,
  });
  return chosen?.flatMap(({ change }) => change.steps) ?? [];
}
