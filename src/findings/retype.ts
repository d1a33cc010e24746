/** Between two findings of a JSON list that is all on one line. */
const JSON_COMMA = /(?<=\}),( ?)(?=\{(?:"[^{}\n]{0,400})?"(?:severity|priority)")/g;
/** GitHub's alerts: the kind in brackets, and then the quoted lines. */
const ALERT = /^> ?\[!(CAUTION|WARNING|IMPORTANT|TIP|NOTE)\][ \t]{0,8}\r?\n> ?(?=[^\s>])/gim;
const ALERT_LABELS: Record<string, string> = { caution: "High", tip: "Nit", note: "OK" };
const XML_FIELD = /<(severity|file|path|location|lines?|title|message|description|fix)>([^<\n]{0,2000})<\/\1>/g;
const XML_ENTRY = /^[ \t]{0,40}<\/?(?:finding|issue)s?>(?=\r?$)/gm;

/** Rewrites what models type in place of plain Markdown. The text that matters keeps its offsets. */
export function retype(report: string): string {
  const plain = report
    .replace(/[\u00a0\u202f]/g, " ")
    .replaceAll("\u2011", "-")
    .replace(JSON_COMMA, "$1\n")
    .replace(ALERT, (whole, kind: string) =>
      `> ${ALERT_LABELS[kind.toLowerCase()] ?? "Warning"}:`.padEnd(whole.length),
    );
  if (!plain.includes("<severity>")) return plain;
  return plain
    .replace(XML_FIELD, (whole, name: string, value: string) => `${name}: ${value}`.padEnd(whole.length))
    .replace(XML_ENTRY, (whole) => " ".repeat(whole.length));
}
