import type { Binding, Inventory } from "../../src/protocol/bridge.ts";

/** An agent with pi's default tools and no prompt, for a test that talks to the bridge itself. */
export const bareBinding = ({ models }: Inventory): Binding => ({
  model: models[0]!,
  prompt: "",
  systemPrompt: "append",
  contextFiles: "none",
  skills: [],
  deny: [],
  hostTools: [],
  canWrite: true,
});
