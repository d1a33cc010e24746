import * as fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { git, gitFields, gitText } from "../git/git.ts";
import { readBlobs } from "../git/objects.ts";
import { ifMissing, namesIn, realTarget } from "../system/files.ts";
import { relativeName } from "../system/paths.ts";
import { batchesOf, mapFiles } from "./batches.ts";
import { type Blobs, MAX_KEPT_BYTES, same, unkept, type Version, versionSchema } from "./blobs.ts";
import { copyFiles, lendHistory, listFiles, trackedThoughIgnored } from "./checkout-files.ts";
import type { Difference } from "./snapshot.ts";

const recordSchema = z.object({
  v: z.literal(1),
  /** The id of the run that it was made for. */
  id: z.string(),
  dispatchId: z.string(),
  title: z.string(),
  at: z.number(),
  /** The real path of the folder that it is a copy of. */
  origin: z.string(),
  /** The commits that its branches and tags began at. */
  starts: z.array(z.string()),
  /** Whether any tool that can write was called in it. */
  used: z.boolean(),
  /** Files that `edit` or `write` touched, which count even if ignored. */
  touched: z.array(z.string()),
  /** After an Apply that left conflicts: the version of each file that the workspace has been given. */
  applied: z.array(z.tuple([z.string(), versionSchema])),
});
type CheckoutRecord = z.infer<typeof recordSchema>;

export interface Checkout extends CheckoutRecord {
  /** Holds the record, the starting state and `root`. */
  home: string;
  root: string;
}

/** A run's own copy of the workspace. It lives apart from its dispatch, so that deleting that loses no work. */
export async function createCheckout(
  storage: string,
  facts: Pick<Checkout, "id" | "dispatchId" | "title" | "origin">,
  inGit: boolean,
  signal: AbortSignal,
): Promise<Checkout> {
  const record = { v: 1 as const, ...facts, at: Date.now(), starts: [], used: false, touched: [], applied: [] };
  const checkout = placed(await homeOf(storage, facts.id), record);
  const { home, root, origin } = checkout;
  const env = baseOf(checkout);
  // A folder without a record was left half made or half removed, and holds no one's work.
  await fs.rm(home, { recursive: true, force: true });
  try {
    await fs.mkdir(path.join(env.GIT_DIR, "info"), { recursive: true, mode: 0o700 });
    await fs.mkdir(root, { recursive: true });
    await git(home, ["init", "--quiet", "--bare", "--template=", env.GIT_DIR]);
    await fs.writeFile(path.join(env.GIT_DIR, "info", "attributes"), "* -text -filter -ident -working-tree-encoding\n");
    // Everything goes into one uncompressed pack, which is far quicker than a file for each object.
    await fs.appendFile(
      path.join(env.GIT_DIR, "config"),
      "[core]\nbigFileThreshold = 1\ncompression = 0\nignoreStat = false\n",
    );
    const names = await (inGit
      ? listFiles(origin, ["--cached", "--others"])
      : listFiles(origin, ["--others"], { ...env, GIT_WORK_TREE: origin }));
    const copied = await copyFiles(origin, root, names, signal);
    const input = copied.map((name) => `${name}\0`).join("");
    [, checkout.starts] = await Promise.all([
      git(root, ["update-index", "--add", "-z", "--stdin"], { env, input, signal }),
      inGit ? lendHistory(origin, root) : [],
    ]);
    await fs.copyFile(path.join(root, ".git/info/exclude"), path.join(env.GIT_DIR, "info/exclude")).catch(ifMissing);
    await saveCheckout(checkout);
    return checkout;
  } catch (error) {
    await fs.rm(home, { recursive: true, force: true, maxRetries: 3 });
    throw error;
  }
}

export async function loadCheckout(storage: string, id: string): Promise<Checkout | undefined> {
  const home = await homeOf(storage, id);
  const text = await fs.readFile(path.join(home, "checkout.json"), "utf8").catch(ifMissing);
  return text === undefined ? undefined : placed(home, recordSchema.parse(JSON.parse(text)));
}

/** Newest first. */
export async function listCheckouts(storage: string): Promise<Checkout[]> {
  const ids = await namesIn(path.join(storage, "checkouts"));
  const found = await mapFiles(ids, (id) => loadCheckout(storage, id).catch(() => undefined));
  return found.filter((checkout) => checkout !== undefined).toSorted((a, b) => b.at - a.at);
}

export async function saveCheckout(checkout: Checkout): Promise<void> {
  const { writeFile } = await import("atomically");
  await writeFile(path.join(checkout.home, "checkout.json"), JSON.stringify(recordSchema.parse(checkout)));
}

export async function removeCheckout({ home }: Checkout): Promise<void> {
  await fs.rm(path.join(home, "checkout.json"), { force: true });
  await fs.rm(home, { recursive: true, force: true, maxRetries: 3 });
}

/** All that differs from its start and is not applied yet, whoever did it, by the files' places in the workspace. */
export async function workIn(checkout: Checkout, blobs: Blobs): Promise<Difference[]> {
  const { root, origin } = checkout;
  const env = baseOf(checkout);
  const applied = new Map(checkout.applied);
  const [raw, added, forced] = await Promise.all([
    gitFields(root, ["diff-files", "--raw", "-z", "--no-abbrev", "--no-renames"], { env }),
    listFiles(root, ["--others"], env),
    trackedThoughIgnored(root),
  ]);
  const changed = batchesOf(raw, 2).map(([, name = ""]) => name);
  // The checkout's repository is its own: nothing of it may reach the user's.
  const touched = checkout.touched.filter((name) => !/(^|\/)\.git(\/|$)/i.test(name));
  const names = new Set([...changed, ...added, ...forced, ...touched, ...applied.keys()]);
  const listed = (await gitText(root, ["ls-files", "-z", "--stage"], { env })).matchAll(/(\d+) (\w+) 0\t([^\0]*)/g);
  const based = [...listed].filter(([, , , name = ""]) => names.has(name));
  const starts = new Map<string, Version>();
  for (const batch of batchesOf(based, 200)) {
    const stored = await readBlobs(
      root,
      batch.map(([, , oid = ""]) => oid),
      { env },
    );
    await mapFiles(batch.entries(), async ([at, [, mode, oid = "", name = ""]]) => {
      const bytes = stored[at];
      const kept = bytes && bytes.length <= MAX_KEPT_BYTES;
      starts.set(
        name,
        kept ? await blobs.put(bytes, mode === "100755" ? 0o755 : 0o644, mode === "120000") : unkept(oid),
      );
    });
  }
  const garbled = new Set(added.filter((name) => name.includes("\uFFFD")));
  const differences = await mapFiles(names, async (name): Promise<Difference> => {
    // A name that is not UTF-8 reaches no file. Having no copy, it keeps the checkout from being removed.
    const after = (await blobs.capture(path.join(root, name))) ?? (garbled.has(name) ? unkept(name) : null);
    const start = starts.get(name) ?? null;
    // git keeps only the execute bit of a mode.
    const alike = start && after && !start.link && !after.link && (start.mode & 0o100) === (after.mode & 0o100);
    const before = alike ? { ...start, mode: after.mode } : start;
    return { file: path.join(origin, name), before: applied.has(name) ? (applied.get(name) ?? null) : before, after };
  });
  return differences.filter(({ before, after }) => !same(before, after)).toSorted((a, b) => (a.file < b.file ? -1 : 1));
}

/** Notes a call that can write, before it runs. */
export async function markUsed(checkout: Checkout, file: string | undefined): Promise<void> {
  const name = file === undefined ? undefined : relativeName(checkout.root, file);
  const isNew = name !== undefined && !checkout.touched.includes(name);
  if (checkout.used && !isNew) return;
  await saveCheckout({ ...checkout, used: true, touched: isNew ? [...checkout.touched, name] : checkout.touched });
}

async function homeOf(storage: string, id: string): Promise<string> {
  return path.join(await realTarget(storage), "checkouts", id);
}

function placed(home: string, record: CheckoutRecord): Checkout {
  return { ...record, home, root: path.join(home, "checkout") };
}

/** The starting state is the index of a repository that only we use, so nothing done to any other can lose it. */
function baseOf({ home, root }: Checkout): { GIT_DIR: string; GIT_WORK_TREE: string } {
  return { GIT_DIR: path.join(home, "start.git"), GIT_WORK_TREE: root };
}
