import type { Severity } from "../protocol/api.ts";
import type { Work } from "../system/pace.ts";
import type { Block } from "./blocks.ts";
import { type Claim, claimOf, leadsWithPlace, MAX_BLOCKS } from "./claim.ts";
import type { Mention } from "./mentions.ts";
import { cellsOf, HEAD } from "./outline.ts";
import { wordsAround } from "./message.ts";
import { withoutRepeats } from "./recaps.ts";
import { bare, findsNoFault, labelOf, saysNone, severityInProse, severityValue, type Verdict } from "./wording.ts";

/** A `guide`, such as a scout, points at code with words that would mark a fault in a review. */
export type Role = "reviewer" | "guide" | "other";

interface Reading {
  mentions: Map<Block, Mention[]>;
  /** Blocks that name code, themselves or below. */
  located: Set<Block>;
  role: Role;
  claims: Claim[];
  /** Claims in a summary, a table or plain prose, which may only repeat another. */
  recaps: Set<Claim>;
}

const STRUCK = /^[*_]{0,2}(?:\[[^\]]{1,12}\] |`[^`]{1,200}` [-–—] )?(?:~~|<(?:del|s)>)/;
const TAKEN_BACK =
  /[(.,;—–-] ?(?:✅ ?)?[*_]{0,2}(?:withdrawn|no longer applies|(?:this|it) has (?:now )?been (?:fixed|resolved)|retracted|false positive|no issue|(?:so |this is )?not an? (?:issue|bug|problem)|(?<![,;] |\w-)(?:now |already )?(?:fixed|resolved))[.)*_]{0,3}$/i;
const ADVICE =
  /^(?:important|optional|required|info|hints?|consider|caution|improvements?|enhancements?|recommendations|risks)\b/i;
const BOLD_TITLE = /^\*\*[^*]{0,200}[^*:]\*\*(?!:)/;
const INLINE_SEVERITY = /[|·,;] \W{0,2}severity[*_]{0,2}:(.{1,30})/i;
const PROSE_CHARS = 1000;

/** The findings of a report, in order. A reference is one only under a severity, or a word for a fault. */
export function* extractClaims(root: Block, all: readonly Mention[], role: Role): Work<Claim[]> {
  const located = new Set<Block>();
  for (const mention of all) {
    for (let block: Block | undefined = mention.block; block && !located.has(block); block = block.parent)
      located.add(block);
  }
  yield;
  const mentions = Map.groupBy(all, ({ block }) => block);
  const reading: Reading = { mentions, located, role, claims: [], recaps: new Set() };
  yield* readSection(root.children, undefined, reading);
  return withoutRepeats(reading.claims, reading.recaps);
}

function* readSection(blocks: readonly Block[], heading: Verdict | undefined, reading: Reading): Work<void> {
  const [opening] = blocks;
  const inherited = opening?.kind === "paragraph" && saysNone(bare(opening.text.slice(0, 40))) ? "harmless" : heading;
  const isSummary = heading === "harmless" || /^\W{0,8}recommendations/i.test(opening?.parent?.text ?? "");
  let hasList = blocks.some((block) => block.kind === "item" && !block.field && reading.located.has(block));
  for (const entry of entriesOf(blocks, reading)) {
    yield;
    const [first] = entry;
    if (!first || !entry.some((block) => reading.located.has(block)) || isWithdrawn(first)) continue;
    hasList ||= first.kind === "item" && !first.field;
    const own = verdictOf(entry, reading);
    if (reading.role === "guide" && ADVICE.test(bare(first.text.slice(0, 40)))) continue;
    const stated = combine(inherited, own, reading.role);
    const verdict = stated ?? saidInProse(first, reading);
    if (entry.length === 1 && isGroup(first, verdict, reading)) {
      yield* readSection(first.children, verdict, reading);
    } else if (verdict !== undefined && verdict !== "harmless") {
      // Prose around a list of findings introduces it or sums it up.
      const isAside =
        hasList &&
        !own &&
        first.kind !== "item" &&
        first.kind !== "heading" &&
        !first.field &&
        !leadsWithPlace(first, reading.mentions);
      if (isAside) {
        // The list may go on below it, unless a colon makes what follows its own.
        for (const { text, children } of entry)
          if (!/[:：][*_]{0,2}$/.test(text.slice(-3))) yield* readSection(children.filter(isItem), verdict, reading);
        continue;
      }
      const found = claimOf(
        entry,
        verdict === "fault" || verdict === "listing" ? "warning" : verdict,
        reading.mentions,
      );
      if (!found) continue;
      reading.claims.push(found);
      if (isSummary || first.kind === "row" || !stated) reading.recaps.add(found);
    }
  }
}

/** Siblings that make one statement: a run of distinct fields, or a block with the prose and code that follow it. */
function* entriesOf(blocks: readonly Block[], reading: Reading): Generator<Block[]> {
  let entry: Block[] = [];
  let fields = new Set<string>();
  /** The entry has a title, whose place may follow on a line of its own. */
  let lacksPlace = false;
  for (const block of blocks) {
    const field = block.field?.field;
    const [first] = entry;
    const repeats = field !== undefined && fields.has(field) && ["severity", "place", "title"].includes(field);
    const isProse = block.kind !== "item" && block.kind !== "heading" && block.kind !== "row";
    const joins = field
      ? !repeats &&
        block.kind !== "heading" &&
        (first?.field !== undefined || (isProse && (first?.kind === "paragraph" || entry.length > 1)))
      : isProse &&
        (first?.kind === "paragraph" || first?.field !== undefined) &&
        !block.label &&
        (block.kind !== "paragraph" || goesOn(first, block, reading));
    const givesPlace =
      lacksPlace &&
      block.kind === "paragraph" &&
      ((first?.kind === "item" && !block.label) || isOnlyPlace(block, reading));
    if (!joins && first && !givesPlace) {
      yield entry;
      [entry, fields] = [[], new Set()];
    }
    if (entry.length === 0) lacksPlace = BOLD_TITLE.test(block.text);
    lacksPlace &&= !reading.located.has(block);
    entry.push(block);
    if (field) fields.add(field);
  }
  yield entry;
}

/** A paragraph that names code starts a finding, unless it is the prose under a bold title. */
function goesOn(first: Block, paragraph: Block, reading: Reading): boolean {
  if (!BOLD_TITLE.test(first.text)) return !reading.located.has(paragraph);
  if (BOLD_TITLE.test(paragraph.text)) return false;
  return (
    !reading.located.has(paragraph) || !(paragraph.text.startsWith("**") || leadsWithPlace(paragraph, reading.mentions))
  );
}

function isItem({ kind }: Block): boolean {
  return kind === "item";
}

function isWithdrawn({ text, kind }: Block): boolean {
  const isStruck = text.includes("~~") || text.includes("<");
  if (isStruck && (kind === "row" ? /\|\s?~~/ : STRUCK).test(text.slice(0, HEAD))) return true;
  return TAKEN_BACK.test(text.slice(-40));
}

function verdictOf(entry: readonly Block[], reading: Reading): Verdict | undefined {
  const [first] = entry;
  if (!first) return undefined;
  if (first.columns && !first.field) return rowVerdict(first);
  const parts = entry.concat(first.children.slice(0, MAX_BLOCKS)).filter(({ field }) => field);
  const stated = (name: string): Block[] => parts.filter(({ field }) => field?.field === name);
  const [severity, another] = stated("severity");
  if (stated("status").some(({ field }) => severityValue(field?.value ?? "") === "harmless") && !another)
    return "harmless";
  const inJson = /"(?:severity|priority)": ?"([^"]{1,20})"/.exec(first.text.slice(0, 2000))?.[1];
  const inline = parts.flatMap(({ field }) => (field && INLINE_SEVERITY.exec(field.value)?.[1]) ?? []);
  const value =
    inJson ?? (another ? undefined : severity?.field?.value) ?? (inline.length === 1 ? inline[0] : undefined);
  const fromField = value === undefined ? undefined : severityValue(value);
  return fromField ?? first.label?.verdict ?? labelAfterPlace(first, reading);
}

/** As in `a.ts:4 - Critical: ...`. Code that is named like a severity is none. */
function labelAfterPlace(block: Block, reading: Reading): Verdict | undefined {
  const words = leadsWithPlace(block, reading.mentions)
    ? wordsAround(block, reading.mentions.get(block)).slice(0, HEAD)
    : "";
  return words === "" || /^(?:`[a-z]|errors)/.test(words) ? undefined : labelOf(words)?.verdict;
}

function rowVerdict({ text, columns = [] }: Block): Verdict | undefined {
  const cells = cellsOf(text).map((cell) => cell.text.trim().slice(0, HEAD));
  const cell = (field: (typeof columns)[number]): string => cells[columns.indexOf(field)] ?? "";
  if (severityValue(cell("status")) === "harmless") return "harmless";
  if (columns.includes("severity")) return severityValue(cell("severity"));
  return cells
    .map((each) => labelOf(each))
    .find((label) => label && (label.rest === "" || label.verdict === "harmless"))?.verdict;
}

function combine(inherited: Verdict | undefined, own: Verdict | undefined, role: Role): Verdict | undefined {
  if (own === "listing") return inherited ?? (role === "reviewer" ? own : undefined);
  if (own === "fault") return inherited ?? (role === "guide" ? undefined : own);
  return own ?? inherited;
}

/** Only for a reviewer: from another agent, such words describe and do not report. */
function saidInProse(block: Block, { role, mentions }: Reading): Severity | undefined {
  return role === "reviewer" && mentions.has(block) ? severityInProse(block.text.slice(0, PROSE_CHARS)) : undefined;
}

/** Whether a block gathers findings, as a section, a topic or a file does, rather than being one. */
function isGroup(block: Block, verdict: Verdict | undefined, reading: Reading): boolean {
  const own = reading.mentions.get(block) ?? [];
  const below = block.children.filter((child) => reading.located.has(child));
  const [first] = below;
  if (!first) return false;
  if (verdict === undefined || verdict === "harmless") return true;
  if (own.some(({ line, lent }) => line !== undefined && !lent))
    return below.some(({ label, kind }) => label && kind !== "paragraph" && block.kind === "heading" && !block.label);
  const words = block.label?.rest ?? bare(wordsAround(block, own));
  if (
    /^(?:\([^()]*\)|must fix|should fix|consider)?:?$/i.test(words) &&
    !/\d\W*$/.test(block.label ? block.text.replace(/\(\d+\)/, "") : "") &&
    block.text !== ""
  )
    return true;
  if (block.kind === "paragraph" && findsNoFault(words)) return true;
  // A title, with its place in bold below it.
  if (below.length === 1 && first.kind === "heading" && first.text.startsWith("**") && namesOnlyLines(first, reading))
    return false;
  const count = (name: string): number => block.children.filter(({ field }) => field?.field === name).length;
  if (count("severity") > 1 || count("place") > 1 || first.kind === "heading" || (first.kind === "row" && !first.field))
    return !isOnlyPlace(first, reading);
  if (first.field || first.kind === "text" || first.kind === "code" || isOnlyPlace(first, reading)) return false;
  const isNumbered = block.numbered || /^\W{0,4}\d/.test(block.text);
  const isSentence = words.split(" ").length > 2;
  if (isNumbered && isSentence && !below.some(({ label }) => label)) return false;
  const isTitle =
    /^\W{0,4}\d/.test(block.text) || isSentence || (block.label !== undefined && block.kind !== "heading");
  if (first.kind === "paragraph")
    return !isTitle && below.filter((child) => leadsWithPlace(child, reading.mentions)).length > 1;
  return below.length > 1 ? block.kind !== "item" || !block.label : !isTitle;
}

function isOnlyPlace(block: Block, reading: Reading): boolean {
  return block.kind !== "heading" && namesOnlyLines(block, reading);
}

function namesOnlyLines(block: Block, reading: Reading): boolean {
  const own = reading.mentions.get(block);
  return (
    own !== undefined && own.some(({ line, lent }) => line !== undefined && !lent) && wordsAround(block, own) === ""
  );
}
