import { basename } from "node:path";

/** Hidden files are editors' locks and macOS's metadata. A skill has frontmatter, but is no agent. */
export function mayDefine(fileName: string, holdsAgents: boolean): boolean {
  if (fileName.startsWith(".") || fileName === "SKILL.md") return false;
  return holdsAgents ? /\.md$/i.test(fileName) : isWorkflowFile(fileName);
}

export function isWorkflowFile(file: string): boolean {
  return /\.chain\.md$/i.test(file);
}

/** The name of a file that gives none. */
export function stemOf(file: string): string {
  return basename(file)
    .replace(/(\.(chain|agent))?\.md$/i, "")
    .normalize();
}

/** Markdown that lies beside agents, and may show frontmatter as an example. */
export function isCompanion(file: string): boolean {
  return /^(readme|changelog|license|contributing|agents|claude|index)([._-][a-z]{2}([_-][a-z]{2})?)?\.md$/i.test(
    basename(file),
  );
}
