import type { FileProblem } from "./definition.ts";
import { misspelt } from "./nearest.ts";

/** One `key: value`. A plain scalar stays text, since YAML would read `1.000` as 1 and `007` as 7. */
export interface Field {
  key: string;
  value: unknown;
  line: number;
  /** As written, from the key's line on. */
  lines: readonly string[];
}

/** Thrown by whatever reads a value. Its message follows the key's name. */
export class BadValue extends Error {
  readonly fix: FileProblem["fix"];

  constructor(message: string, fix?: FileProblem["fix"]) {
    super(message);
    this.fix = fix;
  }
}

/** A problem that names the key, on the line that holds `about` if one does. */
export function problemAt(field: Field, severity: FileProblem["severity"], message: string, about = ""): FileProblem {
  const offset = field.lines.findIndex((line) => line.includes(about));
  return { severity, message: `${field.key}: ${message}`, line: field.line + Math.max(0, offset) };
}

/** Reads a field, and turns a bad value into its problem. */
export function attempt(field: Field, problems: FileProblem[], read: () => void): void {
  try {
    read();
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    problems.push({ ...problemAt(field, "error", error.message, error.fix?.from), fix: error.fix });
  }
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export function isEmpty(value: unknown): boolean {
  if (isMap(value)) return Object.keys(value).length === 0;
  return value === null || value === "" || (Array.isArray(value) && value.length === 0);
}

export function text(value: unknown): string {
  if (typeof value === "string") return value.trim();
  if (typeof value === "number" || typeof value === "boolean") return String(value);
  throw new BadValue(value === null ? "needs a value." : "takes one value, not a list or a map.");
}

/** True or false if the value spells one. */
export function asFlag(value: unknown): boolean | undefined {
  if (typeof value === "object") return undefined;
  if (/^(true|yes|on|1)$/i.test(text(value))) return true;
  return /^(false|no|off|none|0)$/i.test(text(value)) ? false : undefined;
}

export function flag(value: unknown): boolean {
  return asFlag(value) ?? choice(value, ["true", "false"]) === "true";
}

export function choice<T extends string>(value: unknown, options: readonly T[]): T {
  const given = text(value);
  const fold = (word: string): string => word.toLowerCase().replaceAll(/[\s_-]/g, "");
  const found = options.find((option) => fold(option) === fold(given));
  if (found) return found;
  const meant = misspelt(given, options);
  throw new BadValue(`"${given}" is not one of ${options.join(", ")}.`, meant ? { from: given, to: meant } : undefined);
}

const MAX_NAMES = 1000;

/** A YAML list, or text with commas. Those inside parentheses, as in `Task(a, b)`, do not separate. */
export function list(value: unknown): string[] {
  if (value === null) return [];
  const names = (Array.isArray(value) ? value : [value]).flatMap((item: unknown) => {
    if (item === null) return [];
    if (typeof item === "object") throw new BadValue("takes a list of names.");
    const parts = text(item).match(/(?:\([^()]*\)|[^,;，、\n])+/g) ?? [];
    return parts.map((part) => part.trim().replace(/^(["'`])(.*)\1$/, "$2")).filter(Boolean);
  });
  if (names.length > MAX_NAMES) throw new BadValue(`this lists more than the limit of ${MAX_NAMES} names.`);
  return names;
}

const NO_LIMIT = /^(none|unlimited|off|false|infinity)$/i;
const GROUPED = /^[1-9]\d{0,2}([,_' ]\d{3})+$/;

function decimal(given: string): number {
  if (GROUPED.test(given)) return Number(given.replaceAll(/\D/g, ""));
  return /^\+?(\d+([.,]\d+)?|\.\d+)(e\+?\d+)?$/i.test(given) ? Number(given.replace(",", ".")) : NaN;
}

/** A whole number, such as `20`, `100,000` or `100k`. Infinity for no limit. */
export function count(value: unknown): number {
  const given = text(value);
  if (NO_LIMIT.test(given)) return Infinity;
  const scale = { k: 1e3, m: 1e6 }[given.slice(-1).toLowerCase()];
  const number = scale ? Math.round(decimal(given.slice(0, -1)) * scale) : decimal(given);
  if (Number.isSafeInteger(number) && !/\.\d{3}$/.test(given)) return number;
  throw new BadValue(`"${given}" is not a whole number, such as 20.`);
}

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  [/^(m|mins?|minutes?)$/i, 60_000],
  [/^(h|hrs?|hours?)$/i, 3_600_000],
];

/** Milliseconds, from a number of `unitMs` or one with its own unit. Infinity for no limit. */
export function duration(value: unknown, unitMs: number): number {
  const given = text(value);
  if (NO_LIMIT.test(given)) return Infinity;
  const [, amount = "", unit = ""] = /^([^a-z]+)([a-z]+)$/i.exec(given) ?? ["", given];
  const scale = unit ? (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN) : unitMs;
  const ms = Math.ceil(decimal(amount.trim()) * scale);
  if (Number.isSafeInteger(ms) && !(scale === 1 && /\.\d{3}$/.test(amount))) return ms;
  throw new BadValue(`"${given}" is not a length of time, such as ${600_000 / unitMs} or 10m.`);
}

/** Infinity for no limit. */
export function dollars(value: unknown): number {
  const given = text(value);
  if (NO_LIMIT.test(given)) return Infinity;
  const amount = given.replace(/^(US)?\$ ?| ?(USD|\$)$/i, "");
  if (/^[1-9]\d{0,2},\d{3}$/.test(amount)) throw new BadValue(`"${given}" can be read two ways. Leave out the comma.`);
  const number = decimal(amount);
  if (number > 0 && Number.isFinite(number)) return number;
  throw new BadValue(`"${given}" is not an amount of dollars above 0, such as 0.50.`);
}
