import type { Claim } from "./claim.ts";
import { gistOf } from "./likeness.ts";
import type { Mention } from "./mentions.ts";

/** How many claims of the same line, and of the same file, a recap is compared with. */
const MAX_ON_LINE = 200;
const MAX_COMPARED = 20;

/** Leaves out each of the `recaps` that only says again what another claim says in full. */
export function withoutRepeats(claims: Claim[], recaps: ReadonlySet<Claim>): Claim[] {
  if (recaps.size === 0) return claims;
  const placeOf = ({ mention }: Claim): string => `${mention.files[0]}:${mention.line}`;
  const detailed = Map.groupBy(
    claims.filter((each) => !recaps.has(each)),
    placeOf,
  );
  // A table may hold a second fault of a line, which its severity tells apart.
  const isRepeat = (recap: Claim): boolean | undefined =>
    detailed
      .get(placeOf(recap))
      ?.slice(0, MAX_ON_LINE)
      .some(({ severity }) => !recap.mention.block.columns || severity === recap.severity);
  const byFile = Map.groupBy([...detailed.values()].flat(), ({ mention }) => mention.files[0]);
  const gists = new Map<Claim, Set<string>>();
  const wordsOf = (claim: Claim): Set<string> => {
    const words = gists.get(claim) ?? gistOf(claim.message).opening;
    gists.set(claim, words);
    return words;
  };
  // A summary may give only the file, or one line of a range. Then its words must agree as well.
  const isLooseRepeat = (recap: Claim): boolean | undefined =>
    byFile
      .get(recap.mention.files[0])
      ?.slice(0, MAX_COMPARED)
      .some((claim) => {
        if (claim.severity !== recap.severity || !overlaps(recap.mention, claim.mention)) return false;
        const words = [...wordsOf(recap)];
        return words.filter((word) => wordsOf(claim).has(word)).length * 2 > words.length;
      });
  return claims.filter((each) => !recaps.has(each) || !(isRepeat(each) || isLooseRepeat(each)));
}

/** A mention without lines is of the whole file. */
function overlaps(a: Mention, b: Mention): boolean {
  return (
    a.line === undefined || b.line === undefined || (a.line <= (b.endLine ?? b.line) && b.line <= (a.endLine ?? a.line))
  );
}
