import { MAX_TASKS } from "../protocol/limits.ts";
import type { FileProblem, Workflow, WorkflowStep } from "./definition.ts";
import { plain, splitKey } from "./frontmatter.ts";
import { confines, intendedKey, isForeign, keyOf, restricts } from "./keys.ts";
import { misspelt } from "./nearest.ts";
import {
  type Identity,
  IDENTITY_READERS,
  type Readers,
  RUN_READERS,
  type RunOptions,
  UNENFORCEABLE,
  unknownKey,
} from "./shared-keys.ts";
import { attempt, type Field, flag, problemAt, text } from "./values.ts";

export type WorkflowContent = Identity & Pick<Workflow, "kind" | "steps" | "stepLines">;

interface Section {
  agent: string;
  /** Of the heading. */
  line: number;
  lines: string[];
}

const MAX_OPTIONS = 50;
const STEP_KEYS = ["parallel", "pause", "cwd"];
const PLACEHOLDERS = ["task", "previous", "diff"];

export function readWorkflow(fields: readonly Field[], lines: readonly string[], bodyStart: number): WorkflowContent {
  const identity: Identity = { problems: [] };
  const { problems } = identity;
  for (const field of fields) readField(IDENTITY_READERS, field, identity);

  const sections = splitSections(lines, bodyStart, problems);
  if (sections.length > MAX_TASKS) {
    const message = `This workflow has ${sections.length} steps, and the limit is ${MAX_TASKS}.`;
    problems.push({ severity: "error", message, line: sections[MAX_TASKS]?.line ?? 1 });
    sections.length = MAX_TASKS;
  }
  const steps: WorkflowStep[] = [];
  // What the steps of the last stage and of this one call their replies, with `as`.
  let before: string[] | undefined;
  let stage: string[] = [];
  for (const section of sections) {
    const { options, taskStart } = splitOptions(section);
    const step = readOptions(options, problems);
    step.parallel &&= steps.length > 0;
    if (!step.parallel && steps.length > 0) [before, stage] = [stage, []];
    stage.push(...options.filter(({ key }) => key === "as").map(({ value }) => String(value)));
    const written = section.lines
      .slice(taskStart)
      .map((line, index) => readPlaceholders(line, section.line + 1 + taskStart + index, before, problems));
    let task = written.join("\n").trim() || (before ? "{task}\n\n{previous}" : "{task}");
    // Other tools hand over through the files that `output` and `reads` name. Here the reply takes their place.
    if (before && options.some(({ key }) => key === "reads") && !task.includes("{previous}")) task += "\n\n{previous}";
    steps.push({ ...step, agent: section.agent, task });
  }
  return { ...identity, kind: "workflow", steps, stepLines: sections.map(({ line }) => line) };
}

function readField<Draft extends { problems: FileProblem[] }>(
  readers: Readers<Draft>,
  field: Field,
  draft: Draft,
): void {
  const key = keyOf(field.key);
  const read = key && readers[key];
  if (read) attempt(field, draft.problems, () => read(field, draft));
  else draft.problems.push(restricts(key) ? problemAt(field, "error", UNENFORCEABLE) : unknownKey(field));
}

function splitSections(lines: readonly string[], bodyStart: number, problems: FileProblem[]): Section[] {
  const sections: Section[] = [];
  let fence: { mark: string; line: number } | undefined;
  for (let index = bodyStart; index < lines.length; index++) {
    const line = lines[index] ?? "";
    const [, mark, info = ""] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)$/.exec(line) ?? [];
    if (mark && !fence) fence = { mark, line: index + 1 };
    else if (fence && mark?.startsWith(fence.mark) && info.trim() === "") fence = undefined;
    const heading = fence ? undefined : /^ {0,3}##(?!#)(.*)$/.exec(line)?.[1];
    if (heading === undefined) {
      sections.at(-1)?.lines.push(line);
      continue;
    }
    const agent = heading
      .trim()
      .replace(/\s#+$/, "")
      .trim()
      .replace(/^(?:step )?\d{1,2}(?:[.):]| [-–—]) +(?=\S)/i, "")
      .replace(/^(`|\*\*|")(.+)\1$/, "$2")
      .normalize();
    if (agent === "") problems.push({ severity: "error", message: "Name the step's agent after ##.", line: index + 1 });
    sections.push({ agent, line: index + 1, lines: [] });
  }
  if (fence && lines.slice(fence.line).some((line) => line.startsWith("## "))) {
    const message = "This code fence is not closed, so it hides the steps below it.";
    problems.push({ severity: "error", message, line: fence.line });
  }
  return sections;
}

/** Formatters put a blank line after a heading, so options may follow one, if they are plainly options. */
function splitOptions({ lines, line }: Section): { options: Field[]; taskStart: number } {
  const start = lines.findIndex((written) => written.trim() !== "");
  const options: Field[] = [];
  for (const written of lines.slice(start, start + MAX_OPTIONS)) {
    const { key, rest } = splitKey(written.trim()) ?? {};
    if (key === undefined || rest === undefined || /\{(task|previous|diff)\}/.test(rest)) break;
    const lowerCase = /^[a-z]\S*$/.test(key);
    const ours = keyOf(key) !== undefined || STEP_KEYS.includes(key.toLowerCase());
    const likely = isForeign(key) || confines(key) || intendedKey(key) || misspelt(key, STEP_KEYS);
    const isWord = /^\S+$/.test(rest.trim());
    const isOption = ours ? lowerCase || start === 0 || isWord : lowerCase && (likely || (start === 0 && isWord));
    if (!isOption) break;
    const value = plain(rest)?.replace(/^(["'])(.*)\1$/, "$2") ?? null;
    options.push({ key, value, line: line + 1 + start + options.length, lines: [written] });
  }
  return { options, taskStart: options.length > 0 ? start + options.length : 0 };
}

function readOptions(options: readonly Field[], problems: FileProblem[]): Omit<WorkflowStep, "agent" | "task"> {
  const draft: RunOptions = { budgets: {}, problems };
  const step: Pick<WorkflowStep, "parallel" | "pause" | "cwd"> = { parallel: false, pause: false };
  for (const field of options) {
    const key = field.key.toLowerCase();
    const meant = misspelt(key, STEP_KEYS);
    if (key === "parallel" || key === "pause") attempt(field, problems, () => (step[key] = flag(field.value)));
    else if (key === "cwd") attempt(field, problems, () => (step.cwd = text(field.value)));
    else if (meant && !isForeign(key)) {
      const fix = { from: field.key, to: meant };
      problems.push({ ...problemAt(field, "error", `unknown key. Did you mean ${meant}?`), fix });
    } else if (key === "output" || key === "reads") {
      problems.push(problemAt(field, "hint", "no file is used. A step's reply reaches the next as {previous}."));
    } else if (key !== "as") readField(RUN_READERS, field, draft);
  }
  const { budgets, problems: _problems, ...chosen } = draft;
  return { ...chosen, ...budgets, ...step };
}

/** `before` holds the names of the replies that make up {previous}. The first stage has none. */
function readPlaceholders(
  written: string,
  line: number,
  before: string[] | undefined,
  problems: FileProblem[],
): string {
  return written.replaceAll(/\{ ?([\w.-]+) ?\}/g, (whole, name: string) => {
    const report = (severity: FileProblem["severity"], message: string, to?: string): void => {
      problems.push({ severity, message, line, fix: to ? { from: whole, to } : undefined });
    };
    if (name.startsWith("outputs.") && before?.includes(name.slice("outputs.".length))) return "{previous}";
    const meant = misspelt(name, PLACEHOLDERS);
    if (whole === "{previous}" && !before) {
      report("error", "{previous} is the reply of the step before, and a first step has none.", "{task}");
    } else if (name.startsWith("outputs.") || name === "chain_dir") {
      report("error", `${whole} is not available here. Use {previous}, the reply of the step before.`);
    } else if (meant && whole !== `{${meant}}`) {
      report("warning", `${whole} is sent as it stands. Did you mean {${meant}}?`, `{${meant}}`);
    }
    return whole;
  });
}
