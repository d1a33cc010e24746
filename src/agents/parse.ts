import { type AgentContent, readAgent } from "./agent-file.ts";
import type { Definition, FileProblem, Origin } from "./definition.ts";
import { isCompanion, isWorkflowFile, stemOf } from "./file-names.ts";
import { readFrontmatter } from "./frontmatter.ts";
import { keyOf } from "./keys.ts";
import { hashOf, normalized } from "./text.ts";
import { readWorkflow, type WorkflowContent } from "./workflow-file.ts";

const MAX_PROBLEMS = 100;

export const NO_DESCRIPTION = "A description is required: say what this is for.";
export const TOO_LARGE = "This file is larger than the limit of 1 MB.";

/** Undefined for Markdown that is no agent, such as a README. It never throws: a mistake is one of the problems. */
export function parseDefinition(text: string, origin: Origin): Definition | undefined {
  if (text.includes("\0")) return brokenDefinition("This file is not text in UTF-8. Save it as UTF-8.", origin);
  const clean = normalized(text);
  const lines = clean.split("\n");
  const isWorkflow = isWorkflowFile(origin.file);
  const frontmatter = readFrontmatter(lines);
  if (!frontmatter) {
    return isWorkflow
      ? brokenDefinition("A workflow starts with frontmatter that has a description.", origin)
      : undefined;
  }
  const { fields, bodyStart, readable } = frontmatter;
  const content = isWorkflow
    ? readWorkflow(fields, lines, bodyStart)
    : readAgent(fields, clean.slice(lines.slice(0, bodyStart).join("\n").length), origin);
  if (!content.description && isCompanion(origin.file)) return undefined;

  const problems = [...frontmatter.problems, ...content.problems];
  if (readable && !content.description && !problems.some(({ message }) => /^description:/i.test(message))) {
    problems.push({ severity: "error", message: NO_DESCRIPTION, line: 1 });
  }
  if (readable && content.kind === "workflow" && content.steps.length === 0) {
    problems.push({ severity: "error", message: 'There is no step. Start each with "## agent".', line: bodyStart });
  }
  if (clean.includes("\ufffd")) {
    const garbled = lines.findIndex((line) => line.includes("\ufffd"));
    const message = "Some characters here are not UTF-8, and are lost. Save the file as UTF-8.";
    problems.push({ severity: "warning", message, line: garbled + 1 });
  }
  const nameLine = fields.find(({ key }) => keyOf(key) === "name")?.line;
  return { ...complete(content, problems, clean, origin), nameLine };
}

/** Stands for a file that could not be read. */
export function brokenDefinition(message: string, origin: Origin): Definition {
  const content = isWorkflowFile(origin.file) ? readWorkflow([], [], 0) : readAgent([], "", origin);
  return complete(content, [{ severity: "error", message, line: 1 }], "", origin);
}

function complete(
  content: AgentContent | WorkflowContent,
  problems: FileProblem[],
  text: string,
  { source, file }: Origin,
): Definition {
  const firstError = problems.findIndex(({ severity }) => severity === "error");
  return {
    ...content,
    name: content.name ?? stemOf(file),
    description: content.description ?? "",
    source,
    file,
    hash: hashOf(text),
    runnable: firstError < 0,
    problems: problems
      .filter((_, index) => index < MAX_PROBLEMS || index === firstError)
      .toSorted((a, b) => a.line - b.line),
  };
}
