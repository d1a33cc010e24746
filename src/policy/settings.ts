import * as z from "zod";
import { messageOf } from "../protocol/errors.ts";

export interface Settings {
  piPath?: string;
  confirmProjectAgents: "ask" | "allow" | "deny";
  allowModelCreatedDefinitions: boolean;
  allowUserScopeCreation: boolean;
  maxDepth: number;
  defaultMaxTurns: number;
  defaultTimeoutMs: number;
  defaultMaxCost?: number;
  maxConcurrency: number;
  defaultModel?: string;
  agentModels: Record<string, string>;
  saveBeforeRun: boolean;
  /** pi models, besides its default, that the chat's model picker offers. */
  chatModels: string[];
  /** From pi's own settings.json. */
  piDefault: { provider?: string; model?: string };
  /** Each names a bad value that was passed over. */
  problems: string[];
}

export type SettingKey = Exclude<keyof Settings, "piDefault" | "problems">;
type Values = Partial<Record<SettingKey, unknown>>;

/** A settings.json of pi's: its text, or why it could not be read. */
export type PiSettingsFile = { file: string } & ({ text: string } | { error: string });

export interface SettingsSources {
  /** The editor's `subagent.*` values, as the user set them and as the repository does. */
  user: Values;
  repository: Values;
  piUser?: PiSettingsFile;
  piRepository?: PiSettingsFile;
}

interface Rule<T> {
  schema: z.ZodType<T>;
  expected: string;
  fallback: T;
  /** Also read from the `subagents` key of pi's settings. */
  shared?: true;
  /** How much a value permits: the repository may only lower it. Without this, the repository has no say. */
  permits?: (value: T) => number;
  /** The repository may set any value. */
  harmless?: true;
}

const lowerCased = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const flag = z.preprocess(lowerCased, z.union([z.boolean(), z.stringbool()]));
const digits = z
  .string()
  .trim()
  .regex(/^\d+(\.\d\d?)?$/)
  .transform(Number);
const number = (schema: z.ZodNumber): z.ZodType<number> => z.union([z.number(), digits]).pipe(schema);
const name = z.string().trim().min(1);
const limit = (value: number | undefined): number => value || Infinity;
const CONFIRMATIONS = ["deny", "ask", "allow"] as const;

const FLAG = { schema: flag, expected: "true or false" };
const LIMIT = { schema: number(z.int().nonnegative()), expected: "a whole number, or 0 for no limit", permits: limit };
const COUNT = { schema: number(z.int().positive()), expected: "a whole number from 1", permits: Number };

const RULES: { [Key in SettingKey]: Rule<Settings[Key]> } = {
  piPath: { schema: name, expected: "a path", fallback: undefined },
  confirmProjectAgents: {
    schema: z.preprocess(lowerCased, z.enum(CONFIRMATIONS)),
    expected: '"ask", "allow" or "deny"',
    fallback: "ask",
    shared: true,
    permits: (value) => CONFIRMATIONS.indexOf(value),
  },
  allowModelCreatedDefinitions: { ...FLAG, fallback: true, shared: true, permits: Number },
  allowUserScopeCreation: { ...FLAG, fallback: false, shared: true, permits: Number },
  maxDepth: { ...COUNT, fallback: 2, shared: true },
  defaultMaxTurns: { ...LIMIT, fallback: 50, shared: true },
  defaultTimeoutMs: { ...LIMIT, fallback: 600_000, shared: true },
  defaultMaxCost: {
    schema: number(z.number().positive()),
    expected: "an amount of dollars above 0",
    fallback: undefined,
    permits: limit,
  },
  maxConcurrency: { ...COUNT, fallback: 4 },
  defaultModel: { schema: name, expected: "a model's name", fallback: undefined },
  agentModels: { schema: z.record(z.string(), name), expected: "a map from agents to models", fallback: {} },
  saveBeforeRun: { ...FLAG, fallback: true, harmless: true },
  chatModels: { schema: z.array(name), expected: "a list of models", fallback: [] },
};

export const SETTING_KEYS = Object.keys(RULES) as SettingKey[];

const objectSchema = z.record(z.string(), z.unknown());

function readPiFile(source: PiSettingsFile | undefined, problems: string[]): Record<string, unknown> {
  if (!source || ("text" in source && source.text.trim() === "")) return {};
  let cause = "error" in source ? source.error : "it does not hold a JSON object";
  try {
    const parsed = "text" in source ? objectSchema.safeParse(JSON.parse(source.text)).data : undefined;
    if (parsed) return parsed;
  } catch (error) {
    cause = messageOf(error);
  }
  problems.push(`${source.file} is passed over: ${cause}.`);
  return {};
}

/** The `subagents` key, which other pi packages use too: what is not ours is left alone. */
function sharedValues(file: string | undefined, { subagents }: Record<string, unknown>, problems: string[]): Values {
  const given = objectSchema.nullish().safeParse(subagents);
  if (!given.success) problems.push(`subagents in ${file} must be an object, and is passed over.`);
  const fold = (key: string): string => key.toLowerCase().replaceAll(/[_-]/g, "");
  const values: Values = {};
  for (const [spelling, value] of Object.entries(given.data ?? {})) {
    const key = SETTING_KEYS.find((ours) => RULES[ours].shared && fold(ours) === fold(spelling));
    if (key) values[key] = value;
  }
  return values;
}

/** The editor's setting, else pi's, else the default. Then the repository may tighten the result. */
export function resolveSettings(sources: SettingsSources): Settings {
  const problems: string[] = [];
  const pi = readPiFile(sources.piUser, problems);
  const piUser = sharedValues(sources.piUser?.file, pi, problems);
  const piRepository = sharedValues(sources.piRepository?.file, readPiFile(sources.piRepository, problems), problems);

  function resolve<Key extends SettingKey>(key: Key): Settings[Key] {
    const { schema, expected, fallback, permits, harmless }: Rule<Settings[Key]> = RULES[key];
    const read = (values: Values, label: string): Settings[Key] | undefined => {
      if (!isSet(values[key])) return undefined;
      const parsed = schema.safeParse(values[key]);
      if (!parsed.success) problems.push(`${label} must be ${expected}, not ${JSON.stringify(values[key])}.`);
      return parsed.data;
    };
    const inEditor = read(sources.user, `subagent.${key}`);
    const inPi = read(piUser, `subagents.${key} in ${sources.piUser?.file}`);
    let value = inEditor ?? inPi ?? fallback;
    // A mistyped setting must not let a looser one from pi's file through.
    if (isSet(sources.user[key]) && inEditor === undefined && permits && permits(fallback) < permits(value)) {
      value = fallback;
    }
    for (const [values, label] of [
      [sources.repository, `subagent.${key} in the workspace's settings`],
      [piRepository, `subagents.${key} in ${sources.piRepository?.file}`],
    ] as const) {
      const wanted = read(values, label);
      if (wanted === undefined) continue;
      if (harmless || (permits && permits(wanted) <= permits(value))) value = wanted;
      else problems.push(`${label} is passed over: a repository ${permits ? "may only tighten" : "cannot set"} it.`);
    }
    return value;
  }

  const values = Object.fromEntries(SETTING_KEYS.map((key) => [key, resolve(key)])) as Pick<Settings, SettingKey>;
  const piDefault = { provider: name.safeParse(pi.defaultProvider).data, model: name.safeParse(pi.defaultModel).data };
  return { ...values, piDefault, problems };
}

function isSet(value: unknown): boolean {
  return value !== undefined && value !== null && value !== "";
}
