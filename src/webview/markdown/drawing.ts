import type { Link } from "../../protocol/links.ts";
import { markLinks } from "./marks.ts";
import { pieceAfter, type Piece } from "./pieces.ts";

/** Characters drawn in one frame. A longer text appears over several. */
const FRAME_CHARS = 6000;

export interface Drawing<Node> {
  text: string;
  parts: readonly (Piece & { links: readonly Link[]; node: Node })[];
  /** False while there is more to draw. */
  complete: boolean;
}

/** One frame's work towards drawing `text`. Parts that are still right keep their identity. */
export function advance<Node>(
  before: Drawing<Node> | undefined,
  text: string,
  links: readonly Link[],
  draw: (marked: string) => Node,
): Drawing<Node> {
  const parts = before && text.slice(0, before.text.length) === before.text ? [...before.parts] : [];
  if (text.length !== before?.text.length && parts.at(-1)?.nextPrefix === undefined) parts.pop();
  let allowance = FRAME_CHARS;

  function drawn(piece: Piece): (typeof parts)[number] {
    allowance -= piece.end - piece.start;
    return { ...piece, links, node: draw(piece.prefix + markLinks(text, piece.start, piece.end, links)) };
  }

  while (allowance > 0 && (parts.at(-1)?.end ?? 0) < text.length) parts.push(drawn(pieceAfter(text, parts.at(-1))));
  for (const [index, part] of parts.entries()) if (allowance > 0 && part.links !== links) parts[index] = drawn(part);
  return { text, parts, complete: allowance > 0 };
}
