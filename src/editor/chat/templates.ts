import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { linesOf, readText } from "../../agents/text.ts";
import { MAX_AGENT_FILE_BYTES } from "../../protocol/limits.ts";
import { mistake } from "./steps.ts";

export interface Template {
  name: string;
  file: string;
}

const ARGUMENT = /"((?:\\"|\\(?!")|[^"\\])*)"(\S*)|'((?:\\'|\\(?!')|[^'\\])*)'(\S*)|\S+/g;
const PLACEHOLDER = /\$(@|ARGUMENTS|\d+)|\$\{(@|ARGUMENTS|\d+):-([^}]*)\}|\$\{@:(\d+)(?::(\d+))?\}/g;
const FRONTMATTER = /^\s*---[ \t]*\n(?:[^]*?\n)??---[ \t]*(?:\n|$)/;

export async function templatesIn(folder: string): Promise<Template[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((name) => name.endsWith(".md"))
    .map((name) => ({ name: basename(name, ".md"), file: join(folder, name) }));
}

export async function readTemplate({ name, file }: Template): Promise<string> {
  if ((await stat(file)).size > MAX_AGENT_FILE_BYTES)
    throw mistake(`The template ${name} is over the limit of ${MAX_AGENT_FILE_BYTES / 2 ** 20} MB.`);
  const body = linesOf(readText(file)).join("\n").replace(FRONTMATTER, "").trim();
  if (!body) throw mistake(`The template ${name} is empty.`);
  return body;
}

/** Fills the placeholders that pi documents. A template that has none gets the arguments at its end. */
export function fillTemplate(body: string, typed: string): string {
  if (body.search(PLACEHOLDER) === -1) return `${body}\n\n${typed}`.trim();
  const args = [...typed.matchAll(ARGUMENT)].map(([word, double, afterDouble, single, afterSingle]) => {
    if (double !== undefined) return `${double.replaceAll('\\"', '"')}${afterDouble}`;
    return single === undefined ? word : `${single.replaceAll("\\'", "'")}${afterSingle}`;
  });
  const valueOf = (which: string): string => (/\d/.test(which) ? (args[Number(which) - 1] ?? "") : args.join(" "));

  return body.replace(PLACEHOLDER, (_placeholder, ...groups: (string | undefined)[]) => {
    const [simple, optional, fallback = "", from, count] = groups;
    if (simple) return valueOf(simple);
    if (optional) return valueOf(optional) || fallback;
    const first = Math.max(0, Number(from) - 1);
    return args.slice(first, count === undefined ? undefined : first + Number(count)).join(" ");
  });
}
