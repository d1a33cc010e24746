const MAX_ANSWERS = 1000;
const MAX_CHARS = 400;

/** The files of a folder repeat their keys and tools, so a pure function of short text answers each once. */
export function remembered<T>(answer: (text: string) => T): (text: string) => T {
  const answers = new Map<string, { value: T }>();
  return (text) => {
    const known = answers.get(text);
    if (known) return known.value;
    const value = answer(text);
    if (answers.size === MAX_ANSWERS) answers.clear();
    if (text.length <= MAX_CHARS) answers.set(text, { value });
    return value;
  };
}
