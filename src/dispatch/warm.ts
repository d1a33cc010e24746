import type { Agent } from "../agents/definition.ts";
import type { Binding, Inventory } from "../protocol/bridge.ts";
import type { Intent } from "./contract.ts";
import { createLookup } from "./lookup.ts";
import { spareKey, specify } from "./plan.ts";
import type { Ports } from "./ports.ts";

/**
 * Boots a spare, and binds it to the agent that the user is about to run, or else to the likeliest. Whatever fails here,
 * the run will report.
 */
export function warm(ports: Ports, { agent: named, file }: Intent = {}): void {
  const folders = ports.folders();
  const [active] = folders;
  if (!active || !ports.consent.isWorkspaceTrusted()) return;
  const name = named ?? ports.store.recent()[0]?.runs[0]?.step.agent ?? "scout";

  createLookup(ports, { files: file ? [file] : [] })
    .agent(name, named ? folders : [active])
    .then(({ definition: agent, folder = active, listing }) => {
      const cwd = agent.source === "project" ? folder : active;
      const admitted = { step: { agent: name, task: "", cwd }, stage: 0, agent, listing, byModel: false };
      const binding = async (inventory: Inventory): Promise<Binding | undefined> =>
        mayBind(ports, agent) ? (await specify(ports, admitted, inventory)).binding : undefined;
      ports.spares.warm({ key: spareKey(ports, cwd, agent), binding });
    })
    .catch(() => ports.spares.warm({ key: spareKey(ports, active) }));
}

function mayBind({ consent }: Ports, agent: Agent): boolean {
  return agent.runnable && (agent.source !== "project" || consent.isApproved(agent));
}
