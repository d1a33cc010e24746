import { basename } from "node:path";
import * as vscode from "vscode";
import type { Cure } from "../../protocol/cure.ts";
import type { Target } from "../../protocol/links.ts";
import { inert } from "../inert.ts";
import type { Services } from "../services.ts";
import { literal } from "./markdown.ts";

/** Runs the function that a button carries. The editor keeps a button's arguments in this process. */
const PRESS_COMMAND = "subagent.pressChatButton";

/** What a chat request is answered through. Nothing that is written here is trusted Markdown. */
export class Reply {
  readonly #stream: vscode.ChatResponseStream;
  #progress = "";

  constructor(stream: vscode.ChatResponseStream) {
    this.#stream = stream;
  }

  write(markdown: string): void {
    this.#progress = "";
    this.#stream.markdown(markdown);
  }

  paragraph(markdown: string): void {
    this.write(`${markdown}\n\n`);
  }

  heading(text: string): void {
    this.paragraph(`### ${literal(text)}`);
  }

  /** It splits the Markdown around it, so it belongs between paragraphs. */
  progress(text: string): void {
    if (text !== this.#progress) this.#stream.progress(literal(text));
    this.#progress = text;
  }

  anchor({ files: [file = ""], line, endLine = line }: Target): void {
    const uri = vscode.Uri.file(file);
    const range = line && endLine && new vscode.Range(line - 1, 0, endLine - 1, END_OF_LINE);
    // The chat puts the title into its Markdown as it is.
    this.#stream.anchor(range ? new vscode.Location(uri, range) : uri, literal(basename(file)));
  }

  command(title: string, command: string, ...args: unknown[]): void {
    this.#stream.button({ title: inert(title), command, arguments: args });
  }

  button(title: string, press: () => unknown): void {
    this.command(title, PRESS_COMMAND, press);
  }

  async offer({ remedies }: Pick<Services, "remedies">, cure: Cure, whenCured: () => unknown): Promise<void> {
    for (const [label, apply] of await remedies(cure)) this.button(label, async () => (await apply()) && whenCured());
  }
}

/** The editor moves a column beyond the end of a line back to it. */
const END_OF_LINE = 1e6;
