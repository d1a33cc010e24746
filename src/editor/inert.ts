/** Keeps foreign text from becoming a link in a notification, or an icon in a list or the status bar. */
export function inert(text: string): string {
  return text.replaceAll("](", "]\u200b(").replaceAll("$(", "$\u200b(");
}
