import { dirname } from "node:path";
import * as vscode from "vscode";
import type { Catalog, Definition, Origin } from "../../agents/definition.ts";
import { workspaceFolders } from "../workspace.ts";

/** By path, since the editor gives some of these files a language of its own. */
export const DEFINITION_FILES: vscode.DocumentSelector = {
  scheme: "file",
  pattern: "**/{agents,chains}/**/*.[mM][dD]",
};

/** Undefined for any document that is not in a folder of agents or workflows. */
export function originOf(catalog: Catalog, document: vscode.TextDocument): Origin | undefined {
  const { scheme, fsPath } = document.uri;
  if (scheme !== "file" || !/[\\/](agents|chains)[\\/].*\.md$/i.test(fsPath)) return undefined;
  return catalog.originOf(fsPath, dirname(fsPath));
}

/** What the document says now, saved or not. */
export async function definitionIn(document: vscode.TextDocument, origin: Origin): Promise<Definition | undefined> {
  const { parseDefinition } = await import("../../agents/parse.ts");
  return parseDefinition(document.getText(), origin);
}

/** The folder from which a file's neighbours are seen. */
export function folderOf({ source, file }: Origin): string | undefined {
  return source === "project" ? dirname(file) : workspaceFolders()[0];
}
