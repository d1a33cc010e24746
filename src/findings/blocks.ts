import type { Field, Verdict } from "./wording.ts";

/** A line of a report, or the inside of a code fence. `text` continues its parent, and `quote` is set off from it. */
export interface Block {
  kind: "heading" | "item" | "paragraph" | "row" | "text" | "quote" | "code";
  /** Without the list or heading marker. */
  text: string;
  start: number;
  /** A block belongs to the nearest one above it of a lower level. */
  level: number;
  parent?: Block;
  children: Block[];
  field?: { field: Field; value: string };
  label?: { verdict: Verdict; rest: string };
  /** Of a row: what each cell holds. */
  columns?: (Field | undefined)[];
  /** Of an item. */
  numbered?: boolean;
  /** Of code: what follows the opening fence. */
  language?: string;
}

export const LEVELS = { label: 7, title: 8, paragraph: 9, item: 10, leaf: 99 };

/** Nests blocks by their levels, as they are read. */
export class BlockTree {
  /** In text order. The first stands for the whole report. */
  readonly blocks: Block[] = [{ kind: "heading", text: "", start: 0, level: 0, children: [] }];
  /** Those that the next block may belong to, outermost first. */
  readonly open = [...this.blocks];
  readonly #lastItems: Partial<Record<"bullet" | "numbered", { index: number; number: number }>> = {};

  add(kind: Block["kind"], text: string, start: number, level: number, more: Partial<Block> = {}): void {
    this.closeFrom(level);
    const parent = this.open.at(-1);
    // Every block has the same keys, which keeps the loops over them fast.
    const { field, label, columns, numbered, language } = more;
    const block: Block = { kind, text, start, level, parent, children: [], field, label, columns, numbered, language };
    parent?.children.push(block);
    this.blocks.push(block);
    if (level < LEVELS.leaf) this.open.push(block);
  }

  /**
   * Call it before adding an item of an outermost list. All that stands between `1.` and `2.`, or between two bullets
   * that each open as a finding does, belongs to the first, indented or not. A bullet's number is NaN.
   */
  rejoin(number: number, opensFinding: boolean): void {
    const kind = Number.isNaN(number) ? opensFinding && "bullet" : "numbered";
    if (!kind) return;
    const before = this.#lastItems[kind];
    this.#lastItems[kind] = { index: this.blocks.length, number };
    const item = before && (kind === "bullet" || before.number === number - 1) ? this.blocks[before.index] : undefined;
    const depth = item?.parent ? this.open.indexOf(item.parent) : -1;
    if (item && depth !== -1 && adoptFollowers(item)) this.open.length = depth + 1;
  }

  closeFrom(level: number): void {
    while ((this.open.at(-1)?.level ?? -1) >= level) this.open.pop();
  }
}

/** Makes an item the parent of the blocks after it, unless one of them begins something of its own. */
function adoptFollowers(item: Block): boolean {
  const siblings = item.parent?.children ?? [];
  const followers = siblings.slice(siblings.lastIndexOf(item) + 1);
  if (followers.some(({ kind, label }) => kind === "heading" || label || (kind === "item" && !item.numbered)))
    return false;
  siblings.length -= followers.length;
  for (const follower of followers) {
    follower.parent = item;
    item.children.push(follower);
  }
  return true;
}
