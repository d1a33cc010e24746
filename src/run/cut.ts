/** Stands where text was left out. U+FDD0 is a noncharacter, set aside for such private use. */
export const CUT_MARK = "\uFDD0";

export function cut(text: string, length: number): string {
  return text.length > length ? text.slice(0, length).toWellFormed() + CUT_MARK : text;
}

export function isCut(text: string): boolean {
  return text.includes(CUT_MARK);
}

export function withEllipsis(text: string): string {
  return text.replaceAll(CUT_MARK, "…");
}
