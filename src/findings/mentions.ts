import type { Link } from "../protocol/links.ts";
import type { Work } from "../system/pace.ts";
import type { Block } from "./blocks.ts";
import { type LineSpan, readRanges } from "./line-numbers.ts";
import { cellsOf } from "./outline.ts";
import type { Resolver } from "./resolve.ts";
import { scan, type Sighting } from "./scan.ts";

/** A span of the report that names code. It has no `files` if that code does not exist. */
export interface Mention extends Omit<Link, "files"> {
  files: readonly string[];
  block: Block;
  /** Its lines are given further on, by mentions of their own. */
  lent?: boolean;
}

const OF_THE_FILE = /^[`*_)\]]{0,3},? (?:of|in|from|inside|within) (?:the )?(?:file )?[`*_"'[]{0,3}$/i;
const COMMENT = /^\s*(?:\/\/|#|--|\/\*|\*|<!--|;|%)?\s*(?:(?:file(?:name|path)?|path|from|in|see):? )?$/i;

/** Ties each line number to its file. In text order, without overlaps. */
export function* findMentions(blocks: readonly Block[], resolver: Resolver): Work<Mention[]> {
  const mentions: Mention[] = [];
  /** The file that a block, and what belongs to it, is about. */
  const subjects = new Map<Block | undefined, Mention>();
  let previous: Mention | undefined;
  /** Lines whose file is still to be named: further on in their block, or in a `File:` field that comes next. */
  let waiting: Mention[] = [];

  for (const block of blocks) {
    yield;
    const sightings = yield* sightingsIn(block, resolver);
    const { parent } = block;
    // `Lines:` may follow `File:` as its sibling, and a paragraph goes on about the file of the one before.
    const goesOn =
      (block.field && block.field.field !== "place") ||
      block.kind === "text" ||
      block.kind === "paragraph" ||
      (block.kind === "row" &&
        previous?.block.columns === block.columns &&
        !sightings.some(({ kind }) => kind === "name"));
    const sibling =
      goesOn && previous && previous.block.parent === parent && (block.field || previous.block.kind !== "item");
    let subject = (sibling ? previous : undefined) ?? subjects.get(parent);
    const add = (
      files: readonly string[],
      { start, end, line, endLine }: Partial<LineSpan> & Pick<LineSpan, "start" | "end">,
    ): Mention => {
      const mention = {
        start: block.start + start,
        end: block.start + end,
        files,
        line,
        endLine,
        block,
        lent: false,
        unconfirmed: false,
      };
      mentions.push(mention);
      return mention;
    };

    if (block.field?.field !== "place") waiting = [];
    for (const [index, sighting] of sightings.entries()) {
      if (index % 256 === 255) yield;
      if (sighting.kind === "name") {
        const first = sighting.lines[0];
        previous = subject = add(sighting.files, {
          start: sighting.start,
          end: first?.end ?? sighting.end,
          line: first?.line,
          endLine: first?.endLine,
        });
        for (const span of sighting.lines.slice(1)) add(sighting.files, span);
        for (const mention of waiting) mention.files = sighting.files;
        if (waiting.length > 0) lend(subject, waiting[0]);
        waiting = [];
        continue;
      }
      const next = sightings[index + 1];
      const gap =
        next?.kind === "name" && next.start - sighting.end < 24 ? block.text.slice(sighting.end, next.start) : "";
      const ahead = OF_THE_FILE.test(gap) || (next && block.kind === "row" && subject?.block !== block) || !subject;
      const own = sighting.lines.map((span) => add(ahead ? [] : (subject?.files ?? []), span));
      if (ahead) waiting.push(...own);
      else if (subject) lend(subject, own[0]);
    }
    if (subject) subjects.set(block, subject);
  }
  return mentions;
}

function lend(name: Mention, lines: Mention | undefined): void {
  if (name.line === undefined) Object.assign(name, { lent: true, line: lines?.line, endLine: lines?.endLine });
}

function* sightingsIn(block: Block, resolver: Resolver): Work<Sighting[]> {
  const { text, kind, columns, language } = block;
  const sightings = yield* scan(text, resolver);
  if (kind === "code") return sightings.filter((sighting) => isCaption(text, sighting));

  // A fence may name its source as `12:15:src/cart.ts`.
  const [, line, endLine] = (language && /^(\d{1,7}):(\d{1,7}):/.exec(text)) || [];
  const [source] = sightings;
  if (line && source) return [{ ...source, lines: [{ ...source, line: Number(line), endLine: Number(endLine) }] }];

  const cell = columns?.includes("line") ? cellsOf(text)[columns.indexOf("line")] : undefined;
  if (!cell || sightings.some(({ start }) => start >= cell.start && start < cell.start + cell.text.length))
    return sightings;
  const lines = readRanges(text, cell.start + (/^[\s`*:]*/.exec(cell.text)?.[0].length ?? 0), true);
  const [first, last] = [lines[0], lines.at(-1)];
  if (!first || !last) return sightings;
  const inCell: Sighting = { kind: "lines", start: first.start, end: last.end, lines };
  return [...sightings, inCell].toSorted((a, b) => a.start - b.start);
}

/** In quoted code, an import is not a reference, but a stack frame or a comment that names the source is. */
function isCaption(code: string, { kind, start, lines }: Sighting): boolean {
  if (kind !== "name") return false;
  const before = code.slice(Math.max(0, start - 80), start);
  return lines.length > 0 || COMMENT.test(before.slice(before.lastIndexOf("\n") + 1));
}
