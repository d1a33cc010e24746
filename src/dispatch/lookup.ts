import type { Agent, Definition, Listing, Workflow } from "../agents/definition.ts";
import { obstacleOf, shadowedBy, winner } from "../agents/lookup.ts";
import { nearest } from "../agents/nearest.ts";
import type { Dispatch } from "../protocol/api.ts";
import { SubagentError } from "../protocol/errors.ts";
import type { Ports } from "./ports.ts";

const NAMES_IN_ERROR = 20;

export interface Found<D extends Definition> {
  definition: D;
  shadowed: D | undefined;
  /** The folder from which it was seen. */
  folder: string | undefined;
  listing: Listing;
}

export interface Lookup {
  agent(name: string, folders: readonly (string | undefined)[]): Promise<Found<Agent>>;
  workflow(name: string, folders: readonly (string | undefined)[]): Promise<Found<Workflow>>;
  listing(folder: string | undefined): Promise<Listing>;
}

/** Finds definitions for one dispatch, which reads each folder once. The first folder that has a name decides it. */
export function createLookup(
  { catalog }: Pick<Ports, "catalog">,
  { agentScope = "both", files = [] }: { agentScope?: Dispatch["agentScope"]; files?: readonly string[] },
): Lookup {
  const listings = new Map<string | undefined, Promise<Listing>>();
  const inScope = ({ source }: Definition): boolean =>
    agentScope === "both" || (source === "project") === (agentScope === "project");

  function listing(folder: string | undefined): Promise<Listing> {
    const listed = listings.get(folder) ?? catalog.list(folder);
    listings.set(folder, listed);
    return listed;
  }

  async function find<D extends Definition>(
    kind: D["kind"],
    of: (listing: Listing) => D[],
    name: string,
    folders: readonly (string | undefined)[],
  ): Promise<Found<D>> {
    const seen: Found<D>[] = [];
    const names = new Set<string>();
    for (const folder of folders.length > 0 ? folders : [undefined]) {
      const listed = await listing(folder);
      const all = of(listed).filter(inScope);
      const pinned = all.find((each) => each.name === name && files.includes(each.file));
      const definition = pinned ?? winner(all, name);
      if (!definition) {
        for (const each of all) if (each.runnable) names.add(each.name);
        continue;
      }
      const found = { definition, shadowed: shadowedBy(all, definition), folder, listing: listed };
      if (pinned || files.length === 0) return found;
      seen.push(found);
    }
    if (seen[0]) return seen[0];
    throw unknown(`${kind} named "${name}"${agentScope === "both" ? "" : ` in scope ${agentScope}`}`, name, [...names]);
  }

  return {
    agent: (name, folders) => find("agent", ({ agents }) => agents, name, folders),
    workflow: (name, folders) => find("workflow", ({ workflows }) => workflows, name, folders),
    listing,
  };
}

function unknown(what: string, name: string, names: string[]): SubagentError {
  const near = nearest(name, names);
  const listed = names.slice(0, NAMES_IN_ERROR).join(", ") + (names.length > NAMES_IN_ERROR ? ", …" : "");
  const hints = [near && `Did you mean ${near}?`, listed && `Available: ${listed}.`];
  return new SubagentError("invalid", [`There is no ${what}.`, ...hints].filter(Boolean).join(" "));
}

export function checkRunnable(definition: Definition): void {
  if (definition.runnable) return;
  const { name, file } = definition;
  const { message = "", line = 1 } = obstacleOf(definition) ?? {};
  throw new SubagentError("invalid", `${name} cannot run: ${message} (${file}:${line})`, {
    kind: "open-file",
    file,
    line,
  });
}
