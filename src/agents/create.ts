import { lstat, mkdir, realpath, unlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { writeFile as writeAtomically } from "atomically";
import * as z from "zod";
import type { Settings } from "../policy/settings.ts";
import { SubagentError } from "../protocol/errors.ts";
import { MAX_AGENT_FILE_BYTES } from "../protocol/limits.ts";
import { creationSchema } from "./creation.ts";
import type { Agent, Catalog, Origin } from "./definition.ts";
import { winner } from "./lookup.ts";
import { parseDefinition, TOO_LARGE } from "./parse.ts";
import { fileFor, formatAgent } from "./write.ts";

export interface CreationPorts {
  catalog: Catalog;
  /** The workspace folder, if one is open. */
  folder: string | undefined;
  settings: Pick<Settings, "allowModelCreatedDefinitions" | "allowUserScopeCreation">;
  /** Rejects if the agent could not have its tools or its model. */
  check(agent: Agent): Promise<void>;
  signal?: AbortSignal;
}

/** Writes an agent for a model, and returns what to tell it. Nothing is written unless the agent could run. */
export async function createAgent(input: unknown, ports: CreationPorts): Promise<string> {
  const { catalog, folder, settings } = ports;
  const refuse = (message: string): SubagentError => new SubagentError("refused", message);
  if (!settings.allowModelCreatedDefinitions) {
    throw refuse("The user does not let models create agents (allowModelCreatedDefinitions). Use an ad-hoc task.");
  }
  const parsed = creationSchema.safeParse(input);
  if (!parsed.success) throw new SubagentError("invalid", z.prettifyError(parsed.error));
  const { scope: source = "project", overwrite = false, ...wanted } = parsed.data;
  const name = wanted.name.normalize();
  if (source === "user" && !settings.allowUserScopeCreation) {
    throw refuse('The user does not let models create user agents (allowUserScopeCreation). Use scope "project".');
  }
  if (source === "project" && folder === undefined) throw refuse("No folder is open, so there is no project.");

  const home = catalog.folderFor("agent", source === "project" ? folder : undefined);
  const fresh = fileFor("agent", home, name);
  if (source === "project" && !(await isProjectFile(catalog, fresh, folder))) {
    throw refuse(`${home} leads to the user's own agents, so it cannot hold a project agent.`);
  }
  const peers = (await catalog.list(folder)).agents.filter((agent) => agent.source === source);
  const namesake = winner(peers, name);
  if (namesake && !overwrite) {
    throw refuse(`${name} already exists, in ${namesake.file}. Choose another name, or pass overwrite: true.`);
  }
  // A namesake in a `.claude` folder is another tool's file: the new one shadows it.
  const replaced = namesake && !catalog.originOf(namesake.file, folder)?.claude ? namesake.file : undefined;
  const file = replaced ?? fresh;
  if (
    replaced &&
    (await realpath(dirname(replaced))) !== join(await realpath(home), relative(home, dirname(replaced)))
  ) {
    throw refuse(`${replaced} lies in a linked folder. Choose another name.`);
  }

  const text = formatAgent({ ...wanted, name });
  const agent = readBack(text, { source, file });
  await ports.check(agent);
  ports.signal?.throwIfAborted();
  await store(file, text, replaced !== undefined);
  const approval = source === "project" ? " The user is asked to approve it when it first runs." : "";
  const warnings = agent.problems.map(({ message }) => ` Note: ${message}`).join("");
  return `${replaced ? "Replaced" : "Created"} the ${source} agent ${name} in ${file}. It can be run now.${approval}${warnings}`;
}

async function isProjectFile(catalog: Catalog, file: string, folder: string | undefined): Promise<boolean> {
  const real = await realpath(dirname(file)).catch(() => dirname(file));
  return (
    catalog.originOf(file, folder)?.source === "project" && !catalog.originOf(join(real, basename(file)), undefined)
  );
}

function readBack(text: string, origin: Origin): Agent {
  if (Buffer.byteLength(text) > MAX_AGENT_FILE_BYTES) throw new SubagentError("invalid", TOO_LARGE);
  const agent = parseDefinition(text, origin);
  if (agent?.kind === "agent" && agent.runnable) return agent;
  const errors = agent?.problems.filter(({ severity }) => severity === "error") ?? [];
  throw new SubagentError("invalid", ["Nothing was written.", ...errors.map(({ message }) => message)].join(" "));
}

async function store(file: string, text: string, replace: boolean): Promise<void> {
  // A link is replaced, and what it leads to is left alone.
  if (replace && !(await lstat(file)).isSymbolicLink()) return writeAtomically(file, text);
  if (replace) await unlink(file);
  await writeNew(file, text);
}

/** Never replaces a file, whatever the letter case of its name. */
export async function writeNew(file: string, text: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text, { flag: "wx" }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === "EEXIST"
      ? new SubagentError("refused", `${file} already exists. Choose another name.`)
      : error;
  });
}
