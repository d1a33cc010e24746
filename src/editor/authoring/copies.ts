import { existsSync } from "node:fs";
import { unlink } from "node:fs/promises";
import { basename } from "node:path";
import * as vscode from "vscode";
import { writeNew } from "../../agents/create.ts";
import type { Definition } from "../../agents/definition.ts";
import { allOf, winner } from "../../agents/lookup.ts";
import { hashOf, readText } from "../../agents/text.ts";
import { copyText, faultOfName, fileFor, formatAgent } from "../../agents/write.ts";
import type { Source } from "../../protocol/api.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";

type Parts = Pick<Services, "catalog" | "approvals">;

interface Place {
  source: Source;
  /** The workspace folder, for a project file. */
  project?: string;
  folder: string;
}

const BLANK = {
  description: "What this agent is for, and when to use it",
  tools: ["read", "grep", "find", "ls"],
  instructions: "Say how the agent should work, and what its report should hold.",
};

/** Asks where and under what name, writes the file and returns its path. */
export async function createFrom(
  parts: Parts,
  original: Definition | undefined,
  title: string,
  given?: string,
): Promise<string | undefined> {
  const kind = original?.kind ?? "agent";
  const text = original && readText(original.file);
  // A copy must not be a way round the approval that the repository's own text still needs.
  const vouchedFor =
    original?.source !== "project" || parts.approvals.isApproved({ file: original.file, hash: hashOf(text ?? "") });
  const place = await pickPlace(parts, kind, title, vouchedFor);
  if (!place) return undefined;

  const peers = allOf(await parts.catalog.list(place.project)).filter(
    (each) => each.kind === kind && each.source === place.source,
  );
  const faultOf = (name: string): string | undefined =>
    faultOfName(name) ??
    (winner(peers, name) || existsSync(fileFor(kind, place.folder, name))
      ? inert(`${name} already exists there.`)
      : undefined);
  const typed =
    given !== undefined && !faultOf(given)
      ? given
      : await vscode.window.showInputBox({
          title,
          prompt: `The new ${kind}'s name`,
          value: given ?? (original && `${original.name}-copy`),
          validateInput: (name) => faultOf(name.trim()),
          ignoreFocusOut: true,
        });
  if (typed === undefined) return undefined;

  const name = typed.trim().normalize();
  const file = fileFor(kind, place.folder, name);
  const written =
    original && text !== undefined
      ? copyText(text, original, name, { source: place.source, file })
      : formatAgent({ ...BLANK, name });
  await writeNew(file, written);
  if (place.source === "project" && vouchedFor) await parts.approvals.approve({ file, hash: hashOf(written) });
  return file;
}

async function pickPlace(
  { catalog }: Parts,
  kind: Definition["kind"],
  title: string,
  offerUser: boolean,
): Promise<Place | undefined> {
  const projects = workspaceFolders();
  const places = [...projects, ...(offerUser ? [undefined] : [])].map((project) => {
    const folder = catalog.folderFor(kind, project);
    const label = project === undefined ? "User" : projects.length > 1 ? `Project: ${basename(project)}` : "Project";
    const detail = project === undefined ? "For you, in every project" : "For everyone who works on it";
    const source: Source = project === undefined ? "user" : "project";
    return {
      label: inert(label),
      description: inert(vscode.workspace.asRelativePath(folder, false)),
      detail,
      source,
      project,
      folder,
    };
  });
  return places.length === 1
    ? places[0]
    : vscode.window.showQuickPick(places, { title, placeHolder: "Where to keep it" });
}

/** The user's own file of a built-in's name, made now unless they have one. */
export async function userCopyOf({ catalog }: Parts, builtin: Definition): Promise<string> {
  const { kind, name } = builtin;
  const existing = winner(
    allOf(await catalog.list(undefined)).filter((each) => each.kind === kind),
    name,
  );
  if (existing?.source === "user") return existing.file;
  const file = fileFor(kind, catalog.folderFor(kind, undefined), name);
  await writeNew(file, readText(builtin.file));
  return file;
}

export async function replaceLinkWithCopy(file: string): Promise<void> {
  const text = readText(file);
  await unlink(file);
  await writeNew(file, text);
}
