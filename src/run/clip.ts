/** Of a tool's output, one of its arguments or an earlier reply, as kept in memory. The session file has all of it. */
export const KEPT_CHARS = 64 * 1024;

export function clip(text: string): string {
  if (text.length <= KEPT_CHARS) return text;
  // A slice would keep the whole string alive; a trip through bytes does not.
  const kept = new TextDecoder("utf-8", { ignoreBOM: true }).decode(
    new TextEncoder().encode(text.slice(0, KEPT_CHARS)),
  );
  return `${kept}\n[${text.length - KEPT_CHARS} more characters]`;
}
