import type { Severity } from "../protocol/api.ts";
import type { Block } from "./blocks.ts";
import type { Mention } from "./mentions.ts";
import { messageOf } from "./message.ts";
import { HEAD } from "./outline.ts";
import { type Quote, quotesIn } from "./quotes.ts";
import { bare, findsNoFault } from "./wording.ts";

/** A finding as the report states it, before it is checked against the code. */
export interface Claim {
  severity: Severity;
  /** Its first line is the title. */
  message: string;
  mention: Mention;
  quotes: Quote[];
  /** The earlier finding that it says it repeats. */
  repeats?: string;
}

type Mentions = ReadonlyMap<Block, Mention[]>;

/** Of one finding. */
export const MAX_BLOCKS = 200;
export const FINDING_ID = /\bF-[a-z0-9]{4}\b/;
/** An id that a finding only compares itself with. */
const RELATED_ID =
  /\b(?:(?:similar|related) to|(?:un)?like|see also|same (?:pattern|mistake|cause) as|(?:separate|distinct|different) from|introduced by the fix (?:for|of|to)) [[`*]{0,3}F-[a-z0-9]{4}\b/gi;

/** What the blocks of one entry say, unless they name no file or find no fault. */
export function claimOf(entry: readonly Block[], severity: Severity, byBlock: Mentions): Claim | undefined {
  const blocks: Block[] = [];
  const gather = (block: Block): void => {
    if (blocks.length >= MAX_BLOCKS) return;
    blocks.push(block);
    for (const child of block.children) gather(child);
  };
  entry.forEach(gather);
  const mentions: Mention[] = [];
  for (const block of blocks) for (const each of byBlock.get(block) ?? []) if (!each.lent) mentions.push(each);
  const stated = mentions.filter(({ block }) => block.field?.field === "place" || block.field?.field === "line");
  const candidates = stated.length > 0 ? stated : mentions;
  const mention = candidates.find(({ line }) => line !== undefined) ?? candidates[0];
  if (!mention || mention.files.length === 0) return undefined;

  const quotes = quotesIn(blocks, mention);
  const message = messageOf(blocks, mention, byBlock, quotes);
  const [first] = blocks;
  const opening = (): string => first?.label?.rest ?? bare(first?.text.slice(0, HEAD) ?? "");
  if ((first !== mention.block || !leadsWithPlace(first, byBlock)) && findsNoFault(opening())) return undefined;
  if (!message.startsWith("`None`") && findsNoFault(bare(message.slice(0, HEAD)))) return undefined;
  const repeats = FINDING_ID.exec(first?.text.slice(0, HEAD).replace(RELATED_ID, "") ?? "")?.[0];
  return { severity, message, mention, quotes, repeats };
}

export function leadsWithPlace(block: Block, mentions: Mentions): boolean {
  const start = mentions.get(block)?.[0]?.start;
  if (start === block.start || (start === block.start + 1 && block.text.startsWith("`"))) return true;
  return (
    start !== undefined &&
    start - block.start < 24 &&
    /^(?:in|at)? ?[[(]?$/i.test(bare(block.text.slice(0, start - block.start)))
  );
}
