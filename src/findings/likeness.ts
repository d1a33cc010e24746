/** Words that say nothing of which fault is meant, among them the many ways to say that something is left out. */
const EMPTY = new Set(
  `a an the this that these those it its is are was were be been being has have had do does did not no never can cannot could
  may might will would should must of in on at to for from by with without into as and or but so if when which there here
  then than also still again any all only line code function issue problem bug fix use add ignore omit miss lack skip forget
  include leave left out account take fail doesn don isn aren t s get`
    .split(/\s+/)
    .map((word) => stem(word)),
);
const SYNONYMS: Record<string, string> = {
  validat: "check",
  verify: "check",
  guard: "check",
  incorrect: "wrong",
  undefin: "null",
  nil: "null",
};
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]+|\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{L}+|\d+/gu;
const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

function stem(word: string): string {
  return word.replace(/(?<=.{3})(?:ions?|ing|ed|es|ly|(?<!s)s|e)$/, "").replace(/(?<=..)([^s])\1$/, "$1");
}

/** The telling words of a message, and of its first sentence, which says what is wrong rather than how to mend it. */
export interface Gist {
  text: string;
  all: Set<string>;
  opening: Set<string>;
}

function wordsOf(text: string): Set<string> {
  const words = (text.match(WORD) ?? []).flatMap((word) =>
    UNSPACED.test(word) ? Array.from(word.slice(1), (_, at) => word.slice(at, at + 2)) : [stem(word.toLowerCase())],
  );
  return new Set(
    words
      .filter((word) => !EMPTY.has(word))
      .map((word) => (Object.hasOwn(SYNONYMS, word) ? (SYNONYMS[word] ?? word) : word)),
  );
}

export function gistOf(message: string): Gist {
  const text = message.slice(0, 600);
  return { text, all: wordsOf(text), opening: wordsOf(text.split(/[.;。；]\s|\n/, 1)[0] ?? "") };
}

/**
 * From 0 to 1: how surely two messages tell of one fault. Words of the code itself count half, since any two faults on a
 * line name the same things.
 */
export function likeness(a: Gist, b: Gist, code: Gist): number {
  if (a.text === b.text) return 1;
  // The same sentence about two names of one line tells of two faults.
  const namesOwn = (one: Gist, other: Gist): boolean => {
    const own = [...one.opening].filter((word) => !other.all.has(word));
    return own.length > 0 && own.every((word) => code.all.has(word));
  };
  if (namesOwn(a, b) && namesOwn(b, a)) return 0;
  const weigh = (words: Iterable<string>): number =>
    [...words].reduce((sum, word) => sum + (code.all.has(word) ? 0.5 : 1), 0);
  const compare = (one: Set<string>, other: Set<string>): number => {
    const common = [...one].filter((word) => other.has(word));
    const [shared, least] = [weigh(common), Math.min(weigh(one), weigh(other))];
    if (common.length < 2) return common.length === 1 && one.size === 1 && other.size === 1 ? 0.9 : 0;
    // Short messages that differ in a word differ in what matters, so there a difference counts double.
    return (0.99 * shared) / (least + (Math.min(one.size, other.size) <= 5 ? least - shared : 0));
  };
  return Math.max(compare(a.all, b.all), compare(a.opening, b.opening));
}
