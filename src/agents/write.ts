import { join } from "node:path";
import matter from "gray-matter";
import { SubagentError } from "../protocol/errors.ts";
import type { Definition, Origin } from "./definition.ts";
import { isWorkflowFile, mayDefine } from "./file-names.ts";
import { readFrontmatter } from "./frontmatter.ts";
import { keyOf } from "./keys.ts";
import { parseDefinition } from "./parse.ts";
import { linesOf } from "./text.ts";

export interface NewAgent {
  name: string;
  description: string;
  instructions: string;
  tools?: readonly string[];
  model?: string;
}

const MAX_NAME_BYTES = 200;
const RESERVED_ON_WINDOWS = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** Why a name cannot be a file's, on any system that the repository may be checked out on. */
export function faultOfName(name: string): string | undefined {
  if (name.trim() === "") return "A name is required.";
  if (/[/\\:*?"<>|\p{Cc}]/u.test(name)) return 'A name is one line without / \\ : * ? " < > or |.';
  if (/^[.\s]|[.\s]$/.test(name)) return "A name cannot start or end with a dot or a space.";
  if (Buffer.byteLength(name) > MAX_NAME_BYTES) return `A name has ${MAX_NAME_BYTES} bytes at most.`;
  const usable = !RESERVED_ON_WINDOWS.test(name) && mayDefine(`${name}.md`, true) && !isWorkflowFile(`${name}.md`);
  return usable ? undefined : `The name ${name} is reserved.`;
}

export function fileFor(kind: Definition["kind"], folder: string, name: string): string {
  const fault = faultOfName(name);
  if (fault) throw new SubagentError("invalid", fault);
  return join(folder, kind === "agent" ? `${name}.md` : `${name}.chain.md`);
}

/** js-yaml would put quotes round these, which get in the way of whoever adds to the list. */
const WORDS_WITH_COMMAS = /^\p{L}[\p{L}\p{N} ._-]*(, [\p{L}\p{N} ._*-]*[\p{L}\p{N}.*])+$/u;

function yamlLines(data: Record<string, string | undefined>): string[] {
  // gray-matter passes on to js-yaml what it does not know.
  const unfolded = { language: "yaml", lineWidth: -1 };
  return Object.entries(data).flatMap(([key, value]) => {
    if (value === undefined) return [];
    if (WORDS_WITH_COMMAS.test(value)) return [`${key}: ${value}`];
    return matter
      .stringify({ content: "" }, { [key]: value }, unfolded)
      .trimEnd()
      .split("\n")
      .slice(1, -1);
  });
}

export function formatAgent({ name, description, instructions, tools, model }: NewAgent): string {
  const keys = yamlLines({
    name,
    description: description.trim(),
    tools: tools && (tools.join(", ") || "none"),
    model,
  });
  return ["---", ...keys, "---", "", instructions.trim(), ""].join("\n");
}

/** The text of a file under another name and in another place, where it means what it meant before. */
export function copyText(text: string, original: Definition, name: string, to: Origin): string {
  const lines = linesOf(text);
  const { fields = [], bodyStart = 0, readable = false } = readFrontmatter(lines) ?? {};
  if (!readable) return text;
  const indent = /^\s*/.exec(lines[(fields[0]?.line ?? 0) - 1] ?? "")?.[0] ?? "";
  const added = (data: Record<string, string>): string[] => yamlLines(data).map((line) => indent + line);
  const moved = parseDefinition(text, to);
  if (original.kind === "agent" && moved?.kind === "agent" && moved.systemPrompt !== original.systemPrompt) {
    lines.splice(bodyStart - 1, 0, ...added({ systemPrompt: original.systemPrompt }));
  }
  for (const field of fields.filter(({ key }) => keyOf(key) === "name").toReversed()) {
    const comments = field.lines.filter((line) => line.startsWith("#"));
    lines.splice(field.line - 1, field.lines.length, ...comments);
  }
  lines.splice(lines.findIndex((line) => line.trim() !== "") + 1, 0, ...added({ name }));
  return lines.join(text.includes("\r\n") ? "\r\n" : "\n");
}
