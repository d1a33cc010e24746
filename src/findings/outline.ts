import type { Work } from "../system/pace.ts";
import { type Block, BlockTree, LEVELS } from "./blocks.ts";
import { retype } from "./retype.ts";
import { bare, fieldOf, labelOf } from "./wording.ts";

/** Labels are looked for only this far into a line, which bounds the work for each. */
export const HEAD = 240;

const MAX_INDENT = 40;
/** Its groups are the indent, and then a heading's, an item's or a quote's mark. */
const MARKER = /^([ \t]*)(?:(#{1,6})[ \t]+|([-*+•–][ \t]+|\d{1,4}[.)][ \t]+|\d{1,4}、|\[?\{(?=\s*$|\s*"))|(>[ \t]?))?/;
const FENCE = /^[ \t>]*(?:[-*+] |\d{1,4}\. )?(`{3,}|~{3,})([^`]*)$/;
const RULE = /^(?:[-*_] ?){3,80}$/;
const TABLE_RULE = /^(?=[^|]*\|)(?=[^-]*-)[ \t|:-]+$/;
const BOLD_LINE = /^(?:\S{1,4} )?(?:\*\*|__)[^*]{1,200}(?:\*\*|__):?$|^<summary>/;
const LEADS_WITH_PLACE = /^(?:\*\*|\[|[`_]{0,2}[^\s:]{1,200}(?::|#L|\()\d)/;
const OPENS_FINDING = /^(?:\*\*|`?[^\s:]{1,200}:\d)/;
const NAMES_LINE = /\w(?::|#L)\d/;
const COLON_LABEL = /^\W{0,4}\p{L}{1,20}\*{0,2}[:：]/u;

/** The structure of a report: its blocks in text order, of which the first stands for the whole. */
export function* outline(written: string): Work<Block[]> {
  const report = retype(written);
  const tree = new BlockTree();
  const { blocks, open } = tree;
  const add = tree.add.bind(tree);
  const lineAt = (at: number): string => {
    const end = report.indexOf("\n", at);
    return report.slice(at, end === -1 ? undefined : end);
  };

  let columns: Block["columns"];
  let afterBlank = true;
  /** Code has been named since the last heading, and not in a line such as `Warning: ...`. */
  let inFinding = false;
  /** The fence around a report that was sent as Markdown or JSON, whose inside is read as usual. */
  let wrapper: string | undefined;
  for (let next = 0, count = 0; next < report.length; count++) {
    if (count % 64 === 0) yield;
    const start = next;
    const raw = lineAt(start);
    const line = raw.trimEnd();
    next += raw.length + 1;
    const wasAfterBlank = afterBlank;
    afterBlank = line === "";
    if (!line.includes("|")) columns = undefined;
    if (afterBlank) continue;

    const [, fence, info = ""] = (line.length < HEAD && FENCE.exec(line)) || [];
    if (fence) {
      if (line === wrapper && (wasAfterBlank || open.at(-1)?.kind !== "item")) wrapper = undefined;
      else if (wrapsReport(info, report.slice(next, next + 600), blocks.length)) wrapper = fence;
      else {
        const from = next;
        while (next < report.length && !closes(lineAt(next), fence)) {
          next += lineAt(next).length + 1;
          if (++count % 256 === 0) yield;
        }
        add("text", info, start + line.length - info.length, LEVELS.leaf, { language: info });
        add("code", report.slice(from, next), from, LEVELS.leaf, { language: info.trim().toLowerCase() });
        next += lineAt(next).length + 1;
      }
      continue;
    }
    if (RULE.test(line)) {
      tree.closeFrom(LEVELS.title);
      continue;
    }
    if (line.endsWith("</details>")) {
      const summary = open.findLastIndex(({ text }) => text.includes("<summary>"));
      if (summary > 0) open.length = summary;
    }
    if (columns) {
      if (!TABLE_RULE.test(line)) add("row", line, start, LEVELS.item, fieldRow(line) ?? { columns });
      continue;
    }
    if (line.includes("|") && TABLE_RULE.test(lineAt(next).trimEnd())) {
      columns = cellsOf(line).map(({ text }) => fieldOf(text.trim().slice(0, HEAD))?.field);
      const asField = columns[1] === undefined && fieldRow(line);
      if (asField && /[\d.]|^(?:high|medium|low|critical)/i.test(asField.field.value))
        add("row", line, start, LEVELS.item, asField);
      continue;
    }

    const marker = MARKER.exec(line);
    const [, indent = "", hashes, bullet, quote] = marker ?? [];
    const text = line.slice(marker?.[0].length);
    const at = start + line.length - text.length;
    const head = hashes ? text.slice(0, HEAD).replace(/ #{1,6}$/, "") : text.slice(0, HEAD);
    const depth = indent === "" ? 0 : Math.min(MAX_INDENT, indent.slice(0, MAX_INDENT).replaceAll("\t", "    ").length);
    const field: Block["field"] = fieldOf(head) ?? (inFinding && !hashes && !bullet ? remedyOf(head) : undefined);
    const inside = open.at(-1)?.kind !== "heading";
    const continues = depth > 0 && inside && !hashes && !bullet && !quote;
    const label: Block["label"] = continues || (field && field.field !== "title") ? undefined : labelOf(head);
    const underline = !bullet && /^(?:={3,}|-{3,})\s*$/.exec(lineAt(next))?.[0];

    if (hashes) add("heading", text, at, hashes.length, { label, field: field?.value ? field : undefined });
    else if (bullet) {
      const opensFinding = label !== undefined || (OPENS_FINDING.test(head) && !isIntroduced(open, wasAfterBlank));
      if (depth === 0 && !field) tree.rejoin(Number.parseInt(bullet), opensFinding);
      add("item", text, at, LEVELS.item + depth, { label, field, numbered: /^\d/.test(bullet) });
    } else if (quote && !label && !field) add("quote", text, at, LEVELS.leaf);
    else if (depth > 0 && inside)
      add(field ? "paragraph" : "text", text, at, LEVELS.item + depth + (field ? 0 : LEVELS.leaf), { field });
    else if (underline && wasAfterBlank && !field && head.length < 60) {
      add("heading", text, at, underline.startsWith("=") ? 1 : 2, { label });
      next += lineAt(next).length + 1;
    } else if (label && isSectionLabel(head, label.rest)) add("heading", text, at, LEVELS.label, { label });
    else if (field) {
      const above = open.findLast((block) => !block.field);
      // A list's item is often followed by its fix, without an indent.
      const isDetail = above?.kind === "item" && ["remedy", "code", "other"].includes(field.field);
      const under = (!wasAfterBlank || isDetail) && above;
      add("paragraph", text, at, under && under.kind !== "heading" ? under.level + 1 : LEVELS.paragraph, {
        field,
        label,
      });
    } else if (BOLD_LINE.test(head)) add("heading", text, at, LEVELS.title, { label });
    else if (inside && !wasAfterBlank && !label && !LEADS_WITH_PLACE.test(head)) add("text", text, at, LEVELS.leaf);
    // A numbered title's place, on a line of its own.
    else if (open.at(-1)?.numbered && !head.includes(" ") && LEADS_WITH_PLACE.test(head))
      add("text", text, at, LEVELS.leaf);
    else add("paragraph", text, at, LEVELS.paragraph, { label });

    if (field?.field !== "remedy" && NAMES_LINE.test(head)) inFinding = !(label && !bullet && COLON_LABEL.test(head));
    else if (blocks.at(-1)?.kind === "heading") inFinding = false;
  }
  return blocks;
}

/** Whether the next item belongs to a paragraph such as `This has two effects:`. */
function isIntroduced(open: readonly Block[], afterBlank: boolean): boolean {
  const intro = afterBlank ? open.at(-1) : open.findLast(({ kind }) => kind !== "item");
  return intro?.kind === "paragraph" && intro.text.endsWith(":") && intro.children.at(-1)?.kind !== "code";
}

/** Within a finding, `Suggestion: use b.ts:7` says how to fix it. */
function remedyOf(head: string): Block["field"] {
  const [, value] = /^\*{0,2}(?:suggestion|建议)\*{0,2}[:：]\*{0,2} ?(.+)/i.exec(head) ?? [];
  return value === undefined || LEADS_WITH_PLACE.test(value) ? undefined : { field: "remedy", value };
}

/** A row such as `| Line | 42 |`, of a table that describes one finding. */
function fieldRow(row: string): Required<Pick<Block, "field" | "columns">> | undefined {
  const [name, value, third] = cellsOf(row).map(({ text }) => text.trim());
  const named = value && !third ? fieldOf(name?.slice(0, HEAD) ?? "") : undefined;
  return named?.value === ""
    ? { field: { field: named.field, value: value ?? "" }, columns: ["status", named.field] }
    : undefined;
}

function wrapsReport(info: string, inside: string, blocksBefore: number): boolean {
  if (/^(?:markdown|md)$/i.test(info)) return blocksBefore <= 2;
  return (
    /^(?:json|ya?ml)$/i.test(info) &&
    /\b(?:severity|priority)"?:/.test(inside) &&
    /\b(?:file|path|location)\w{0,5}"?:/.test(inside)
  );
}

function closes(line: string, fence: string): boolean {
  const mark = line.replace(/^[\s>]+/, "").trimEnd();
  return mark.startsWith(fence) && /^(?:`+|~+)$/.test(mark);
}

/** `Critical:` alone on a line heads a section, but `Suggestion:` and `Issue:` introduce a part of one finding. */
function isSectionLabel(head: string, rest: string): boolean {
  return /^(?:\([^()]*\))?:?$/.test(rest) && !/^(?:suggestion|issue|problem|建议|问题)[:：]$/i.test(bare(head));
}

/** A row's cells, with their offsets in it. */
export function cellsOf(row: string): { text: string; start: number }[] {
  let start = 0;
  const cells = row.split(/(?<!\\)\|/, 64).map((text) => {
    const cell = { text, start };
    start += text.length + 1;
    return cell;
  });
  return cells[0]?.text.trim() === "" ? cells.slice(1) : cells;
}
