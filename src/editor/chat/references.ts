import * as vscode from "vscode";
import { describeSelection, pathInTask } from "../attachments.ts";
import type { Turn } from "./coordinator.ts";
import { unescape } from "./markdown.ts";

/** A larger file is named, and the agent reads what it needs of it. */
const MAX_INLINE_BYTES = 100_000;
/** The editor adds these for its own agent. pi finds a project's instructions by itself. */
const AUTOMATIC = /^vscode\.(instructions|customizations|prompt\.instructions)/;

export interface Attachments {
  /** What goes at the end of a task. */
  text: string;
  /** How many could not go into one, such as a pasted image. */
  leftOut: number;
}

/** A chain fills in {previous} wherever it stands, so there, code that holds it is named and not quoted. */
export async function describeAttachments(
  references: readonly vscode.ChatPromptReference[],
  inChain = false,
): Promise<Attachments> {
  const described = await Promise.all(
    chosen(references).map(async (reference) => {
      const text = await describe(reference).catch(() => nameOf(reference));
      return inChain && text?.includes("{previous}") ? nameOf(reference) : text;
    }),
  );
  const texts = described.filter((text) => text !== undefined);
  return { text: [...new Set(texts)].join("\n\n"), leftOut: described.length - texts.length };
}

export function hasAttachments(references: readonly vscode.ChatPromptReference[]): boolean {
  return chosen(references).length > 0;
}

/** The files and selections that the user attached, in the order typed. */
export function attachedPlaces(references: readonly vscode.ChatPromptReference[]): (vscode.Uri | vscode.Location)[] {
  return chosen(references)
    .filter(({ id }) => !id.startsWith("vscode.implicit"))
    .flatMap(({ value }) => (value instanceof vscode.Uri || value instanceof vscode.Location ? [value] : []));
}

/** The editor gives a participant only its own turns. */
export function turnsOf({ history }: vscode.ChatContext): Turn[] {
  return history.map((turn): Turn => {
    if (turn instanceof vscode.ChatResponseTurn) return { speaker: "reply", text: turn.response.map(shown).join("") };
    const typed = turn.command ? `/${turn.command} ${turn.prompt}` : turn.prompt;
    return {
      speaker: "user",
      text: [typed, ...chosen(turn.references).flatMap((each) => nameOf(each) ?? [])].join("\n"),
    };
  });
}

function chosen(references: readonly vscode.ChatPromptReference[]): vscode.ChatPromptReference[] {
  return references.filter(({ id }) => !AUTOMATIC.test(id)).sort((a, b) => (a.range?.[0] ?? 0) - (b.range?.[0] ?? 0));
}

async function describe(reference: vscode.ChatPromptReference): Promise<string | undefined> {
  const { id, value, modelDescription } = reference;
  if (typeof value === "string") return `${modelDescription ?? "Attached"}:\n${value}`;
  if (value instanceof vscode.Location) {
    const label = id === "vscode.implicit.viewport" ? "On the user's screen:" : undefined;
    return describeSelection(await vscode.workspace.openTextDocument(value.uri), value.range, label);
  }
  if (!(value instanceof vscode.Uri)) return describeProblems(value);
  if (value.scheme === "file" && (await vscode.workspace.fs.stat(value)).size > MAX_INLINE_BYTES)
    return nameOf(reference);
  // It rejects for a folder and for a binary file.
  const document = await vscode.workspace.openTextDocument(value);
  const all = document.validateRange(new vscode.Range(0, 0, document.lineCount, 0));
  return all.isEmpty ? nameOf(reference) : describeSelection(document, all, "Attached:");
}

/** Problems are attached as an object that the stable API does not name. */
function describeProblems(value: unknown): string | undefined {
  const { diagnostics } = (value ?? {}) as { diagnostics?: [vscode.Uri, vscode.Diagnostic[]][] };
  if (!Array.isArray(diagnostics)) return undefined;
  const lines = diagnostics.flatMap(([uri, all]) =>
    all.map(({ range, message }) => `${placeOf(new vscode.Location(uri, range))}: ${message}`),
  );
  return `Problems that the editor reports:\n${lines.join("\n")}`;
}

function nameOf({ value }: vscode.ChatPromptReference): string | undefined {
  if (!(value instanceof vscode.Uri || value instanceof vscode.Location)) return undefined;
  const { scheme } = value instanceof vscode.Uri ? value : value.uri;
  return scheme === "file" ? `Attached: ${placeOf(value)}` : undefined;
}

function shown(part: vscode.ChatResponseTurn["response"][number]): string {
  if (part instanceof vscode.ChatResponseMarkdownPart) return unescape(part.value.value);
  return part instanceof vscode.ChatResponseAnchorPart ? placeOf(part.value) : "";
}

function placeOf(place: vscode.Uri | vscode.Location): string {
  if (place instanceof vscode.Uri) return pathInTask(place);
  const { start, end } = place.range;
  return `${placeOf(place.uri)}:${start.line + 1}${end.line > start.line ? `-${end.line + 1}` : ""}`;
}
