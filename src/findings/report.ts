import type { Severity } from "../protocol/api.ts";
import type { Link, Target } from "../protocol/links.ts";
import { paced, type Work } from "../system/pace.ts";
import { moved } from "../system/paths.ts";
import type { Claim } from "./claim.ts";
import { extractClaims, type Role } from "./extract.ts";
import type { FileIndex } from "./file-index.ts";
import { findMentions, type Mention } from "./mentions.ts";
import { outline } from "./outline.ts";
import { checkPlace } from "./quotes.ts";
import { checkoutsOf, type Places } from "./places.ts";
import { Resolver } from "./resolve.ts";
import { type FileSource, readSourceNow } from "./source.ts";

export interface Reported extends Target {
  severity: Severity;
  message: string;
  unconfirmed: boolean;
  /** A quote vouches for its line. */
  quoted: boolean;
  repeats?: string;
}

/** All paths are in the user's checkout, also for a run in a worktree. */
export interface Reading {
  links: Link[];
  /** The links that name one file, without those that only introduce the next. */
  references: Link[];
  findings: Reported[];
  /** The files as they were when the report was checked. */
  sources: Map<string, FileSource>;
}

/** Links into further files work, but are neither checked nor followed. Files with findings come first. */
const MAX_FILES_CHECKED = 500;

/** Finds a report's links and findings, and checks them against the code. */
export function readReport(text: string, places: Places, indexes: readonly FileIndex[], role: Role): Promise<Reading> {
  return paced(read(text, places, indexes, role));
}

function* read(text: string, places: Places, indexes: readonly FileIndex[], role: Role): Work<Reading> {
  const blocks = yield* outline(text);
  const all = yield* findMentions(blocks, new Resolver(places, indexes));
  const mentions = all.filter(({ files }) => files.length > 0);
  if (mentions.some(({ files }) => files.length > 1)) preferNamedInFull(mentions);
  const claims = blocks[0] ? yield* extractClaims(blocks[0], all, role) : [];
  const sources = yield* readSources([...claims.map(({ mention }) => mention), ...mentions], places);
  return yield* check(mentions, claims, sources);
}

/** A report that gives one file's path, and later only its name, means that file. */
function preferNamedInFull(mentions: readonly Mention[]): void {
  const named = new Set(mentions.map(({ files }) => (files.length === 1 ? files[0] : undefined)));
  const narrowed = new Map<readonly string[], readonly string[]>();
  for (const mention of mentions) {
    if (mention.files.length === 1) continue;
    const files = narrowed.get(mention.files) ?? mention.files.filter((file) => named.has(file));
    narrowed.set(mention.files, files);
    if (files.length > 0) mention.files = files;
  }
}

function* readSources(mentions: readonly Mention[], places: Places): Work<Reading["sources"]> {
  const files = new Set<string>();
  for (const mention of mentions) {
    if (files.size >= MAX_FILES_CHECKED) break;
    for (const file of mention.files.slice(0, 8)) files.add(file);
  }
  const [worktree, checkout] = checkoutsOf(places);
  const sources = new Map<string, FileSource>();
  for (const file of files) {
    yield;
    let found = readSourceNow(moved(file, checkout, worktree));
    if (found === "missing" && worktree !== checkout) found = readSourceNow(file);
    if (typeof found === "object") sources.set(file, found);
  }
  return sources;
}

function* check(mentions: readonly Mention[], claims: readonly Claim[], sources: Reading["sources"]): Work<Reading> {
  const findings: Reported[] = [];
  for (const { mention, quotes, severity, message, repeats } of claims) {
    yield;
    const named = { line: mention.line, endLine: mention.endLine };
    const checks = mention.files.flatMap((file) => {
      const source = sources.get(file)?.source;
      return source ? [{ file, place: checkPlace(source, named, quotes) }] : [];
    });
    // Of several files with one name, the quote may tell which is meant.
    const fitting = mention.files.length === 1 ? checks : checks.filter(({ place }) => place.quoted);
    const chosen = fitting.length === 1 ? fitting[0] : undefined;
    const {
      line,
      endLine,
      unconfirmed = false,
      quoted = false,
    } = chosen?.place ?? { ...named, unconfirmed: false, quoted: false };
    const files = chosen ? [chosen.file] : [...mention.files];
    Object.assign(mention, { files, line, endLine, unconfirmed });
    findings.push({ files, line, endLine, severity, message, unconfirmed, quoted, repeats });
  }

  const [links, references]: [Link[], Link[]] = [[], []];
  for (const [index, { start, end, files, line, endLine, unconfirmed, lent }] of mentions.entries()) {
    if (index % 16 === 0) yield;
    const source = files.length === 1 ? sources.get(files[0] ?? "")?.source : undefined;
    const link: Link = { start, end, files: [...files] };
    if (line !== undefined) link.line = line;
    if (endLine !== undefined) link.endLine = endLine;
    if (unconfirmed || (source && line !== undefined && line > source.lineCount)) link.unconfirmed = true;
    if (start >= (links.at(-1)?.end ?? 0)) links.push(link);
    if (files.length === 1 && !lent) references.push(link);
  }
  return { links, references, findings, sources };
}
