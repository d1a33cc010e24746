import * as vscode from "vscode";
import type { Definition, FileProblem } from "../../agents/definition.ts";
import { isCompanion } from "../../agents/file-names.ts";
import { allOf, winner } from "../../agents/lookup.ts";
import { nearest } from "../../agents/nearest.ts";
import { matchModels, modelWish } from "../../policy/model.ts";
import { EDITOR_PROVIDER, modelName } from "../../protocol/models.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";
import { DEFINITION_FILES, definitionIn, folderOf, originOf } from "./documents.ts";

type Parts = Pick<Services, "context" | "catalog" | "models" | "settings" | "log">;

/** A problem, with the command that deals with it where no edit can. */
type Shown = FileProblem & { command?: vscode.Command };

const NO_AGENT = "Without frontmatter that has a description, this file is not an agent.";
const TYPING_PAUSE_MS = 150;
const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  hint: vscode.DiagnosticSeverity.Hint,
};

export function registerDiagnostics(parts: Parts): void {
  const collection = vscode.languages.createDiagnosticCollection("subagent");
  const timers = new Map<vscode.TextDocument, NodeJS.Timeout>();

  async function check(document: vscode.TextDocument): Promise<void> {
    const { version } = document;
    const problems = await problemsIn(parts, document);
    if (document.isClosed || document.version !== version) return;
    const diagnostics = problems.map((problem) => toDiagnostic(document, problem));
    if (diagnostics.length > 0) collection.set(document.uri, diagnostics);
    else if (collection.has(document.uri)) collection.delete(document.uri);
  }

  function schedule(document: vscode.TextDocument): void {
    if (vscode.languages.match(DEFINITION_FILES, document) === 0) return;
    clearTimeout(timers.get(document));
    const run = (): void => void check(document).catch((error: Error) => parts.log.error(error));
    timers.set(document, setTimeout(run, TYPING_PAUSE_MS));
  }
  const scheduleAll = (): void => vscode.workspace.textDocuments.forEach(schedule);

  async function provideCodeActions(document: vscode.TextDocument, range: vscode.Range): Promise<vscode.CodeAction[]> {
    const inRange = ({ line }: Shown): boolean => range.start.line < line && line - 1 <= range.end.line;
    const { NO_DESCRIPTION } = await import("../../agents/parse.ts");
    return (await problemsIn(parts, document)).filter(inRange).flatMap((problem) => {
      const action = [NO_DESCRIPTION, NO_AGENT].includes(problem.message)
        ? addDescription(document)
        : quickFix(document, problem);
      if (action) action.diagnostics = [toDiagnostic(document, problem)];
      return action ?? [];
    });
  }

  parts.context.subscriptions.push(
    collection,
    { dispose: () => timers.forEach(clearTimeout) },
    vscode.workspace.onDidOpenTextDocument(schedule),
    vscode.workspace.onDidChangeTextDocument(({ document }) => schedule(document)),
    vscode.workspace.onDidCloseTextDocument((document) => {
      clearTimeout(timers.get(document));
      if (timers.delete(document)) collection.delete(document.uri);
    }),
    // What is wrong with one file may be mended in another, or in the settings.
    vscode.workspace.onDidSaveTextDocument((document) => timers.has(document) && scheduleAll()),
    vscode.window.onDidChangeActiveTextEditor((editor) => editor && schedule(editor.document)),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("subagent") && scheduleAll()),
    parts.models.onDidChange(scheduleAll),
    vscode.languages.registerCodeActionsProvider(
      DEFINITION_FILES,
      { provideCodeActions },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
  scheduleAll();
}

async function problemsIn(parts: Parts, document: vscode.TextDocument): Promise<Shown[]> {
  const origin = originOf(parts.catalog, document);
  const definition = origin && (await definitionIn(document, origin));
  if (!origin) return [];
  if (!definition) return isCompanion(origin.file) ? [] : [{ severity: "warning", message: NO_AGENT, line: 1 }];
  const listing = await parts.catalog.list(folderOf(origin));
  const saved = allOf(listing).find(({ file }) => file === origin.file);
  const duplicate = saved?.duplicateOf && saved.name === definition.name ? saved.problems[0] : undefined;
  return [
    ...definition.problems,
    ...(duplicate ? [{ ...duplicate, line: definition.nameLine ?? 1 }] : []),
    ...unknownAgents(definition, listing.agents),
    ...unreachableModels(parts, definition, document),
  ];
}

function unknownAgents(definition: Definition, agents: readonly Definition[]): Shown[] {
  if (definition.kind !== "workflow") return [];
  return definition.steps.flatMap(({ agent }, index): Shown[] => {
    if (agent === "" || winner(agents, agent)) return [];
    const meant = nearest(
      agent,
      agents.map(({ name }) => name),
    );
    const advice = meant ? `Did you mean ${meant}?` : "Every ## heading starts a step: use ### inside a task.";
    const message = `There is no agent named "${agent}". ${advice}`;
    const fix = meant ? { from: agent, to: meant } : undefined;
    return [{ severity: "warning", message, line: definition.stepLines[index] ?? 1, fix }];
  });
}

/** Judged by the models that pi last reported. Nothing is said before it has reported any. */
function unreachableModels(parts: Parts, definition: Definition, document: vscode.TextDocument): Shown[] {
  const reachable = parts.models.remembered()?.models ?? [];
  const named = (definition.kind === "agent" ? [definition] : definition.steps).flatMap(({ model }) => model ?? []);
  const settings = parts.settings(workspaceFolders()[0]);
  const overridden =
    definition.kind === "agent" && modelWish({ agent: definition, settings, savedDefault: {} }).origin !== "file";
  if (reachable.length === 0 || overridden) return [];
  const lines = document.getText().split("\n");
  return [...new Set(named)].flatMap((model): Shown[] => {
    if (model.startsWith(`${EDITOR_PROVIDER}/`) || matchModels(model, reachable).matches.length > 0) return [];
    const meant = nearest(
      model,
      reachable.flatMap((each) => [modelName(each), each.id]),
    );
    const id = model.slice(model.lastIndexOf("/") + 1);
    const line = lines.findIndex((text) => /^\W*model\b/i.test(text) && text.includes(id)) + 1 || 1;
    const message = `model: you cannot reach "${model}".${meant ? ` Did you mean ${meant}?` : ""}`;
    const choose = { title: "Set a model for this agent", command: "subagent.setModel", arguments: [{ definition }] };
    const fix = meant ? { from: model, to: meant } : undefined;
    return [{ severity: "warning", message, line, fix, command: definition.kind === "agent" ? choose : undefined }];
  });
}

/** The text that a fix replaces, where it stands as a whole word. */
function rangeOfFix(document: vscode.TextDocument, { line, fix }: Shown): vscode.Range | undefined {
  if (!fix || line > document.lineCount) return undefined;
  const { text } = document.lineAt(line - 1);
  const isWord = (character: string | undefined): boolean => /\w/.test(character ?? "");
  for (let at = text.indexOf(fix.from); at >= 0 && fix.from !== ""; at = text.indexOf(fix.from, at + 1)) {
    const end = at + fix.from.length;
    const whole = !(isWord(text[at - 1]) && isWord(fix.from[0])) && !(isWord(text[end]) && isWord(fix.from.at(-1)));
    if (whole) return new vscode.Range(line - 1, at, line - 1, end);
  }
  return undefined;
}

function toDiagnostic(document: vscode.TextDocument, problem: Shown): vscode.Diagnostic {
  const line = document.lineAt(Math.min(problem.line, document.lineCount) - 1);
  const whole = line.range.with({ start: line.range.start.translate(0, line.firstNonWhitespaceCharacterIndex) });
  const diagnostic = new vscode.Diagnostic(
    rangeOfFix(document, problem) ?? whole,
    problem.message,
    SEVERITIES[problem.severity],
  );
  diagnostic.source = "agent file";
  return diagnostic;
}

function quickFix(document: vscode.TextDocument, problem: Shown): vscode.CodeAction | undefined {
  const range = rangeOfFix(document, problem);
  if (range && problem.fix) return editAction(document, `Change to "${problem.fix.to}"`, range, problem.fix.to);
  if (!problem.command) return undefined;
  return Object.assign(new vscode.CodeAction(problem.command.title, vscode.CodeActionKind.QuickFix), {
    command: problem.command,
  });
}

function addDescription(document: vscode.TextDocument): vscode.CodeAction {
  const text = document.getText();
  const [title, key] = ["Add a description", "description: What this is for\n"];
  if (!text.trimStart().startsWith("---"))
    return editAction(document, title, new vscode.Range(0, 0, 0, 0), `---\n${key}---\n\n`);
  const empty = /^description:[ \t]*$/m.exec(text);
  const below = new vscode.Position(document.positionAt(text.indexOf("---")).line + 1, 0);
  const range = empty
    ? document.lineAt(document.positionAt(empty.index)).rangeIncludingLineBreak
    : new vscode.Range(below, below);
  return editAction(document, title, range, key);
}

function editAction(
  document: vscode.TextDocument,
  title: string,
  range: vscode.Range,
  text: string,
): vscode.CodeAction {
  const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
  action.edit = new vscode.WorkspaceEdit();
  action.edit.replace(document.uri, range, text);
  action.isPreferred = true;
  return action;
}
