import * as vscode from "vscode";
import type { DispatchOptions } from "../../dispatch/contract.ts";
import { basesOf, collectChanges, type Material } from "../../findings/review-diff.ts";
import { listingOf, reviewTasks, share } from "../../findings/review-tasks.ts";
import { Source } from "../../findings/source.ts";
import { repositoryRoot } from "../../git/git.ts";
import type { DispatchResult } from "../../protocol/api.ts";
import { messageOf, SubagentError } from "../../protocol/errors.ts";
import { MAX_TASKS } from "../../protocol/limits.ts";
import { formatTokens, plural } from "../../run/format.ts";
import { relativeTo } from "../../system/paths.ts";
import type { Services } from "../services.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { workspaceFolders } from "../workspace.ts";
import type { Board } from "./board.ts";
import { folderOf } from "./code.ts";
import type { Reports } from "./reports.ts";

/** `folder` defaults to the active editor's workspace folder, and `focus` is the user's own words to the reviewer. */
export type ReviewScope = { focus?: string } & (
  | { kind: "uncommitted" | "staged"; folder?: string }
  | { kind: "branch"; base?: string; folder?: string }
  | { kind: "file"; uri: vscode.Uri; range?: vscode.Range }
);

/** Rejects with a `SubagentError` if there is nothing to review. Undefined if the user declined a split review. */
export type ReviewChanges = (scope: ReviewScope, options?: DispatchOptions) => Promise<DispatchResult | undefined>;

type Parts = Pick<Services, "context" | "dispatcher" | "store" | "settings" | "log">;

interface Subject extends Material {
  cwd: string;
  /** Completes "Review ...". */
  name: string;
}

/** The base that the user last chose in this folder, while it exists, or else the likeliest. */
export async function baseFor({ context }: Pick<Services, "context">, folder: string): Promise<string | undefined> {
  const { likeliest, all } = await basesOf(folder);
  const chosen = context.workspaceState.get<string>(`reviewBase:${folder}`);
  return chosen !== undefined && all.includes(chosen) ? chosen : likeliest;
}

export function rememberBase({ context }: Pick<Services, "context">, folder: string, base: string): Thenable<void> {
  return context.workspaceState.update(`reviewBase:${folder}`, base);
}

export function createReviewChanges(services: Parts, board: Board, reports: Reports): ReviewChanges {
  return async (scope, options = {}) => {
    checkTrusted();
    services.dispatcher.warm({ agent: "reviewer" });
    const subject =
      scope.kind === "file"
        ? await fileSubject(scope.uri, scope.range)
        : await gitSubject(services, scope, options.signal);
    const { cwd, name, patches, skipped } = subject;
    if (patches.length === 0) {
      const names = skipped.slice(0, 10).map(({ path, reason }) => `${path} (${reason})`);
      const rest =
        skipped.length > 0
          ? ` Skipped: ${names.join(", ")}${skipped.length > 10 ? ` and ${skipped.length - 10} more` : ""}.`
          : "";
      throw new SubagentError("invalid", `There is nothing to review in ${name}.${rest}`);
    }
    const tasks = reviewTasks(name, share(patches), skipped, scope.focus).map((task) => ({
      agent: "reviewer",
      task,
      cwd,
    }));
    if (tasks.length > 1 && !(await confirmSplit(subject, tasks.length))) return undefined;

    const listSkipped = async (dispatchId: string): Promise<void> => {
      const runId = services.store.get(dispatchId)?.runs[0]?.id;
      if (runId === undefined || skipped.length === 0) return;
      await (await reports.record(dispatchId, runId)).addLeftOut({ skipped });
      await board.publish(dispatchId, runId);
    };
    const onStart = (dispatchId: string): void => {
      listSkipped(dispatchId).catch((error: unknown) => services.log.error(messageOf(error)));
      options.onStart?.(dispatchId);
    };
    return services.dispatcher.run(tasks.length > 1 ? { tasks } : tasks[0], {
      title: `Review ${name}`,
      ...options,
      onStart,
    });
  };
}

async function gitSubject(
  services: Parts,
  scope: Exclude<ReviewScope, { kind: "file" }>,
  signal: AbortSignal | undefined,
): Promise<Subject> {
  const cwd = scope.folder ?? workspaceFolders()[0];
  if (cwd === undefined)
    throw new SubagentError("invalid", "Open a folder to review its changes.", { kind: "open-folder" });
  if (!(await repositoryRoot(cwd))) {
    throw new SubagentError(
      "invalid",
      `${cwd} is not in a git repository, so it has no changes to compare. Open a file and review that.`,
    );
  }
  if (scope.kind === "staged")
    return { cwd, name: "the staged changes", ...(await collectChanges(cwd, { kind: "staged" }, signal)) };

  // The diff is taken before the run starts, which is when files would otherwise be saved.
  if (services.settings(cwd).saveBeforeRun) await vscode.workspace.saveAll(false);
  if (scope.kind !== "branch")
    return { cwd, name: "the uncommitted changes", ...(await collectChanges(cwd, { kind: "uncommitted" }, signal)) };
  const base = scope.base ?? (await baseFor(services, cwd));
  if (base === undefined)
    throw new SubagentError("invalid", "There is no main branch to compare this one with. Name a base.");
  return { cwd, name: `this branch since ${base}`, ...(await collectChanges(cwd, { kind: "branch", base }, signal)) };
}

async function fileSubject(uri: vscode.Uri, range: vscode.Range | undefined): Promise<Subject> {
  if (uri.scheme !== "file") throw new SubagentError("invalid", "Save the file first: findings need a file on disk.");
  const { lines } = new Source((await vscode.workspace.openTextDocument(uri)).getText());
  const cwd = folderOf(uri.fsPath);
  const path = relativeTo(cwd, uri.fsPath);
  const selection = range?.isEmpty ? undefined : range;
  // A selection that ends at the start of a line does not take that line in.
  const [first, last] = selection
    ? [selection.start.line + 1, selection.end.line + Math.sign(selection.end.character)]
    : [1, lines.length];
  const chosen = lines.slice(first - 1, last);
  const patches = chosen.some((line) => line.trim() !== "") ? [listingOf(path, chosen, first)] : [];
  return { cwd, name: selection ? `${path}:${first}-${last}` : path, patches, skipped: [] };
}

async function confirmSplit({ name, patches }: Subject, count: number): Promise<boolean> {
  if (count > MAX_TASKS) {
    throw new SubagentError(
      "refused",
      `Reviewing ${name} would take ${count} reviewers, and the limit is ${MAX_TASKS}. Stage a part and review that.`,
    );
  }
  const tokens = formatTokens(Math.round(patches.reduce((sum, { text }) => sum + text.length, 0) / 4));
  const detail = `${plural(patches.length, "file")}, about ${tokens} tokens, is too much for one run. Each reviewer gets a share, and each is paid for.`;
  const yes = `Run ${count} Reviewers`;
  return (
    (await vscode.window.showWarningMessage(
      `Split the review across ${count} reviewers?`,
      { modal: true, detail },
      yes,
    )) === yes
  );
}
