import type { Definition } from "../agents/definition.ts";
import { SubagentError } from "../protocol/errors.ts";
import { unlessAborted } from "../system/abort.ts";
import { checkRunnable, type Found } from "./lookup.ts";
import type { Consent, Ports } from "./ports.ts";

export function checkWorkspaceTrust(consent: Pick<Consent, "isWorkspaceTrusted">): void {
  if (consent.isWorkspaceTrusted()) return;
  throw new SubagentError("refused", "Agents cannot run in Restricted Mode. Trust this workspace first.", {
    kind: "trust-workspace",
  });
}

/** The one approval gate. Returns the definition to run, which is the user's own if they chose that. */
export async function approve<D extends Definition>(
  ports: Pick<Ports, "consent" | "settings">,
  { definition, shadowed, folder }: Found<D>,
  signal: AbortSignal | undefined,
): Promise<D> {
  if (definition.source !== "project") return definition;
  const { kind, name } = definition;
  const { confirmProjectAgents } = ports.settings(folder);
  if (confirmProjectAgents === "deny") {
    const message = `${name} is a project ${kind}, and confirmProjectAgents is set to deny.`;
    throw new SubagentError("refused", message, { kind: "open-setting", setting: "subagent.confirmProjectAgents" });
  }
  if (confirmProjectAgents === "allow" || ports.consent.isApproved(definition)) return definition;

  const answer = await unlessAborted(ports.consent.askApproval({ definition, shadowed }), signal);
  if (answer === "run") return definition;
  if (answer === "refuse" || !shadowed)
    throw new SubagentError("cancelled", `The project ${kind} ${name} was not approved.`);
  checkRunnable(shadowed);
  return shadowed;
}
