import { basename } from "node:path";
import * as vscode from "vscode";
import { basesOf } from "../../findings/review-diff.ts";
import { repositoryRoot } from "../../git/git.ts";
import { SubagentError } from "../../protocol/errors.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { workspaceFolders } from "../workspace.ts";
import { baseFor, rememberBase, type ReviewScope } from "./review-changes.ts";

type Parts = Pick<Services, "context" | "dispatcher">;
type Choice = vscode.QuickPickItem & { scope: () => ReviewScope | Promise<ReviewScope | undefined> };

const TITLE = "Review Changes";

/** Asks what to review. `repository` is given by the Source Control view. */
export async function chooseScope(services: Parts, repository: string | undefined): Promise<ReviewScope | undefined> {
  checkTrusted();
  services.dispatcher.warm({ agent: "reviewer" });
  const candidates = repository === undefined ? workspaceFolders() : [repository];
  const roots = await Promise.all(candidates.map(repositoryRoot));
  const folders = candidates.filter((_, index) => roots[index]);
  const groups = await Promise.all(folders.map((folder) => gitChoices(services, folder, folders.length > 1)));
  const choices = [...groups.flat(), ...fileChoices()];
  if (choices.length === 0) {
    if (candidates.length === 0)
      throw new SubagentError("invalid", "Open a folder to review its changes.", { kind: "open-folder" });
    throw new SubagentError(
      "invalid",
      "This folder is not in a git repository, so it has no changes to compare. Open a file and review that.",
    );
  }
  return (
    await vscode.window.showQuickPick(choices, {
      title: TITLE,
      placeHolder: "What to review",
      matchOnDescription: true,
    })
  )?.scope();
}

async function gitChoices(services: Parts, folder: string, named: boolean): Promise<Choice[]> {
  const base = await baseFor(services, folder);
  const choice = (label: string, hint: string, scope: Choice["scope"]): Choice => ({
    label,
    description: inert([named && basename(folder), hint].filter(Boolean).join(" · ")),
    scope,
  });
  return [
    choice("$(diff) Uncommitted changes", "new files included", () => ({ kind: "uncommitted", folder })),
    choice("$(check) Staged changes", "", () => ({ kind: "staged", folder })),
    ...(base === undefined
      ? []
      : [
          choice("$(git-branch) This branch", `since its merge base with ${base}`, () => ({
            kind: "branch",
            base,
            folder,
          })),
        ]),
    choice("$(git-compare) Choose a base…", "compare with another branch", () => chooseBase(services, folder)),
  ];
}

async function chooseBase(services: Parts, folder: string): Promise<ReviewScope | undefined> {
  const { all } = await basesOf(folder);
  const items = [...all.map((name) => ({ label: inert(name), name })), { label: "A tag or commit…", name: undefined }];
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: "Review this branch since it left…",
  });
  const base =
    picked &&
    (picked.name ?? (await vscode.window.showInputBox({ title: TITLE, placeHolder: "Tag or commit" }))?.trim());
  if (!base) return undefined;
  await rememberBase(services, folder, base);
  return { kind: "branch", base, folder };
}

function fileChoices(): Choice[] {
  const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors[0];
  if (editor?.document.uri.scheme !== "file") return [];
  const {
    selection: range,
    document: { uri },
  } = editor;
  const description = inert(basename(uri.fsPath));
  const file: Choice = { label: "$(file) This file", description, scope: () => ({ kind: "file", uri }) };
  return range.isEmpty
    ? [file]
    : [file, { label: "$(selection) The selection", description, scope: () => ({ kind: "file", uri, range }) }];
}
