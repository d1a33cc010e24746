import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import * as z from "zod";
import type { HostTool } from "../../dispatch/ports.ts";
import { toolPath } from "../../pi/paths.ts";
import { headline } from "../../run/format.ts";
import { unlessAborted } from "../../system/abort.ts";
import { contains, relativeTo } from "../../system/paths.ts";

const MAX_LINES = 100;
const LINE_CHARS = 300;
/** How long a language server gets to check a file that was not open. */
const CHECK_MS = 1500;
const SEVERITIES = ["error", "warning"];

// Some providers fill every optional field, with null or an empty value.
const diagnosticsSchema = z.object({ path: z.string().nullish() });
const symbolsSchema = z.object({
  action: z.enum(["definition", "references"]),
  path: z.string().min(1),
  symbol: z.string().trim().min(1),
  line: z.int().min(0).nullish(),
});

export const diagnosticsTool: HostTool = {
  name: "diagnostics",
  description: "The editor's current errors and warnings, for a file, a folder or everything.",
  parameters: { type: "object", properties: { path: { type: "string" } } },
  async execute(args, { run, signal }) {
    const target = toolPath(parse(diagnosticsSchema, args).path ?? "", run.cwd);
    if (!(await isFolder(target))) await haveChecked(vscode.Uri.file(target), signal);
    const problems = vscode.languages
      .getDiagnostics()
      .filter(([uri]) => uri.scheme === "file" && contains(target, uri.fsPath))
      .flatMap(([uri, diagnostics]) => diagnostics.map((diagnostic) => ({ uri, diagnostic })))
      .filter(({ diagnostic }) => diagnostic.severity <= vscode.DiagnosticSeverity.Warning)
      .sort((a, b) => a.diagnostic.severity - b.diagnostic.severity);
    if (problems.length === 0) return "None reported. The editor may check only open files, so this is no proof.";
    return listed(problems, ({ uri, diagnostic: { range, severity, message, source } }) => {
      const text = headline(message.replace(/\s+/g, " "), LINE_CHARS);
      return `${place(run.cwd, uri, range)}: ${SEVERITIES[severity]}: ${text}${source ? ` (${source})` : ""}`;
    });
  },
};

export const symbolsTool: HostTool = {
  name: "symbols",
  description: "Find the definition of, or references to, a symbol that appears in a file.",
  parameters: {
    type: "object",
    required: ["action", "path", "symbol"],
    properties: {
      action: { type: "string", enum: symbolsSchema.shape.action.options },
      path: { type: "string" },
      symbol: { type: "string" },
      line: { type: "integer" },
    },
  },
  async execute(args, { run, signal }) {
    const { action, path, symbol, line } = parse(symbolsSchema, args);
    const file = toolPath(path, run.cwd);
    if (await isFolder(file)) throw new Error(`${path} is a folder. Give a file in which ${symbol} appears.`);
    const document = await vscode.workspace.openTextDocument(file);
    const positions = occurrences(document, symbol, line || 1);
    if (positions.length === 0) throw new Error(`${symbol} does not appear in ${path}.`);

    const command = `vscode.execute${action === "definition" ? "Definition" : "Reference"}Provider`;
    // The nearest occurrence may be in a comment or a string.
    for (const position of positions.slice(0, 5)) {
      const asked = vscode.commands.executeCommand<(vscode.Location | vscode.LocationLink)[] | undefined>(
        command,
        document.uri,
        position,
      );
      const found = (await unlessAborted(Promise.resolve(asked), signal)) ?? [];
      if (found.length > 0) return listed(found, (location) => describeLocation(run.cwd, location));
    }
    return `The editor found no ${action} for ${symbol}. It may have no support for this language; try grep.`;
  },
};

function parse<T>(schema: z.ZodType<T>, args: unknown): T {
  const { data, error } = schema.safeParse(args ?? {});
  if (error) throw new Error(z.prettifyError(error));
  return data;
}

async function isFolder(path: string): Promise<boolean> {
  const { type } = await vscode.workspace.fs.stat(vscode.Uri.file(path)).then(undefined, () => {
    throw new Error(`${path} does not exist.`);
  });
  return (type & vscode.FileType.Directory) !== 0;
}

async function haveChecked(uri: vscode.Uri, signal: AbortSignal): Promise<void> {
  const isTarget = (other: vscode.Uri): boolean => other.toString() === uri.toString();
  if (vscode.workspace.textDocuments.some((document) => isTarget(document.uri))) return;
  const { promise: checked, resolve: done } = Promise.withResolvers<void>();
  const listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => uris.some(isTarget) && done());
  try {
    await vscode.workspace.openTextDocument(uri);
    await unlessAborted(Promise.race([checked, sleep(CHECK_MS)]), signal);
  } finally {
    listener.dispose();
  }
}

/** Where the symbol stands as a whole word, nearest to `line` first. For `a.b`, that is where `b` begins. */
function occurrences(document: vscode.TextDocument, symbol: string, line: number): vscode.Position[] {
  const name = symbol.match(/[\p{L}\p{N}_$-]+/gu)?.at(-1);
  if (name === undefined) return [];
  const word = new RegExp(`(?<![\\p{L}\\p{N}_])${name.replaceAll("$", "\\$")}(?![\\p{L}\\p{N}_])`, "gu");
  const distance = (position: vscode.Position): number => Math.abs(position.line + 1 - line);
  return [...document.getText().matchAll(word)]
    .map(({ index }) => document.positionAt(index))
    .sort((a, b) => distance(a) - distance(b));
}

async function describeLocation(cwd: string, location: vscode.Location | vscode.LocationLink): Promise<string> {
  const [uri, range] =
    "targetUri" in location
      ? [location.targetUri, location.targetSelectionRange ?? location.targetRange]
      : [location.uri, location.range];
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => undefined);
  const code = document?.lineAt(document.validatePosition(range.start)).text ?? "";
  return `${place(cwd, uri, range)}: ${headline(code, LINE_CHARS)}`;
}

async function listed<T>(items: T[], describe: (item: T) => string | Promise<string>): Promise<string> {
  const lines = await Promise.all(items.slice(0, MAX_LINES).map(async (item) => describe(item)));
  return [...lines, ...(items.length > MAX_LINES ? [`[${items.length - MAX_LINES} more]`] : [])].join("\n");
}

function place(cwd: string, { fsPath }: vscode.Uri, range: vscode.Range): string {
  return `${relativeTo(cwd, fsPath)}:${range.start.line + 1}`;
}
