import * as vscode from "vscode";
import { type Finding, isOpen, isUnreported, titleOf } from "../../findings/finding.ts";
import type { Severity } from "../../protocol/api.ts";
import { headline } from "../../run/format.ts";

const SOURCE = "Subagents";
const LABELS: Record<Severity, string> = { critical: "Critical", warning: "Warning", suggestion: "Suggestion" };
const LEVELS: Record<Severity, vscode.DiagnosticSeverity> = {
  critical: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  suggestion: vscode.DiagnosticSeverity.Information,
};
const ACTIONS = { fixFinding: "Fix", askFinding: "Ask About", dismissFinding: "Dismiss" };
/** The editor cuts a range off at the end of its line. */
const LINE_END = 10_000;

/** Shows open findings in Problems and as comment threads. */
export class Marks implements vscode.Disposable {
  readonly #problems = vscode.languages.createDiagnosticCollection("subagent");
  readonly #comments = vscode.comments.createCommentController("subagent", "Subagent findings");
  readonly #threads = new Map<string, { thread: vscode.CommentThread; shown: string; placed?: Finding["snapshot"] }>();
  readonly #quickFixes = vscode.languages.registerCodeActionsProvider(
    { scheme: "file" },
    { provideCodeActions: (_document, _range, { diagnostics }) => diagnostics.flatMap(quickFixes) },
    { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
  );
  #shown = new Map<string, string>();

  findingOf(thread: unknown): string | undefined {
    return [...this.#threads].find(([, each]) => each.thread === thread)?.[0];
  }

  show(findings: readonly Finding[]): void {
    const open = findings.filter(isOpen);
    const shown = new Map<string, string>();
    for (const [file, group] of Map.groupBy(open, ({ files: [first = ""] }) => first)) {
      const diagnostics = group.map(toDiagnostic);
      // The editor drags its own copy of a range along as the user types, so a new version of the file needs ours again.
      const key = JSON.stringify([diagnostics, group[0]?.snapshot?.at]);
      shown.set(file, key);
      if (key !== this.#shown.get(file)) this.#problems.set(vscode.Uri.file(file), diagnostics);
    }
    for (const file of this.#shown.keys()) if (!shown.has(file)) this.#problems.delete(vscode.Uri.file(file));
    this.#shown = shown;

    const files = new Map(open.map(({ id, files: [file] }) => [id, file]));
    for (const [id, { thread }] of this.#threads) {
      if (files.get(id) === thread.uri.fsPath) continue;
      thread.dispose();
      this.#threads.delete(id);
    }
    for (const finding of open) this.#showThread(finding);
  }

  dispose(): void {
    vscode.Disposable.from(this.#problems, this.#comments, this.#quickFixes).dispose();
  }

  #showThread(finding: Finding): void {
    const { id, files, agent, severity, message, questions } = finding;
    const range = rangeOf(finding);
    let entry = this.#threads.get(id);
    if (!entry) {
      const thread = this.#comments.createCommentThread(vscode.Uri.file(files[0] ?? ""), range, []);
      thread.canReply = false;
      thread.collapsibleState = vscode.CommentThreadCollapsibleState.Collapsed;
      this.#threads.set(id, (entry = { thread, shown: "", placed: finding.snapshot }));
    }
    // The editor drags a thread along with edits, and ignores a range equal to the last that it was given.
    if (entry.placed !== finding.snapshot) {
      const end = range.end.translate(0, entry.thread.range?.end.character === LINE_END ? 1 : 0);
      entry.thread.range = range.with({ end });
      entry.placed = finding.snapshot;
    }
    const label = [LABELS[severity], ...doubtsOf(finding)].join(" · ");
    const shown = JSON.stringify([label, questions]);
    if (shown === entry.shown) return;
    entry.shown = shown;
    entry.thread.label = label;
    const talk = questions.flatMap(({ question, answer }) => [comment("You", question), comment(agent, answer)]);
    entry.thread.comments = [comment(agent, message), ...talk];
  }
}

function doubtsOf(finding: Finding): string[] {
  return [...(finding.unconfirmed ? ["unconfirmed"] : []), ...(isUnreported(finding) ? ["no longer reported"] : [])];
}

function rangeOf({ line = 1, endLine = line, snapshot }: Finding): vscode.Range {
  const count = snapshot
    ? Math.max(1, Buffer.byteLength(snapshot.lines, "base64") / Uint32Array.BYTES_PER_ELEMENT)
    : Infinity;
  return new vscode.Range(Math.min(line, count) - 1, 0, Math.min(endLine, count) - 1, LINE_END);
}

function toDiagnostic(finding: Finding): vscode.Diagnostic {
  const doubts = doubtsOf(finding).join(", ");
  const title = titleOf(finding);
  const message = `${title}${doubts && ` (${doubts})`}${finding.message.slice(title.length)}`;
  const diagnostic = new vscode.Diagnostic(rangeOf(finding), message, LEVELS[finding.severity]);
  return Object.assign(diagnostic, { source: SOURCE, code: finding.id });
}

function quickFixes(diagnostic: vscode.Diagnostic): vscode.CodeAction[] {
  if (diagnostic.source !== SOURCE || typeof diagnostic.code !== "string" || !diagnostic.code.startsWith("F-"))
    return [];
  return Object.entries(ACTIONS).map(([command, verb]) => {
    const title = `${verb} Finding: ${headline(diagnostic.message, 40)}`;
    const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
    return Object.assign(action, {
      diagnostics: [diagnostic],
      command: { title, command: `subagent.${command}`, arguments: [diagnostic.code] },
    });
  });
}

/** A model's text keeps its code spans and nothing else of Markdown, so that it can hold no link or image. */
function comment(name: string, text: string): vscode.Comment {
  const escaped = text.replace(/(?<!`)`[^`\n]+`(?!`)|[!-/:-@[-`{-~]/g, (found) =>
    found.length > 1 ? found : `\\${found}`,
  );
  return {
    author: { name },
    mode: vscode.CommentMode.Preview,
    body: new vscode.MarkdownString(escaped.replaceAll("\n", "  \n")),
  };
}
