import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { bridgeMethods, CHANNEL, hostMethods } from "../protocol/bridge.ts";
import { Peer } from "../protocol/peer.ts";
import { createBinder } from "./binding.ts";
import { enforceBudgets } from "./budgets.ts";
import { findWithoutFd } from "./find-fallback.ts";
import { takeInventory } from "./inventory.ts";
import { followHost } from "./lifeline.ts";
import { numberLines } from "./line-numbers.ts";
import { callModel } from "./model-call.ts";
import { shapePrompt } from "./prompt.ts";
import { rehearse } from "./rehearsal.ts";
import type { Bridge } from "./state.ts";
import { controlInput, silenceIdleDialogs } from "./input.ts";
import { guardTools } from "./tools.ts";
import { guardWrites } from "./writes.ts";

/** The pi extension that makes a plain RPC process serve one run for the host. */
function bridgeExtension(pi: ExtensionAPI): void {
  // It has done its job of starting the editor's binary as Node, and would break Electron apps in the agent's shell.
  delete process.env.ELECTRON_RUN_AS_NODE;

  let ui: ExtensionContext["ui"] | undefined;
  const host = new Peer(hostMethods, bridgeMethods, (frame) => ui?.setStatus(CHANNEL, frame));
  const bridge: Bridge = { pi, host, phase: "spare", lastTurn: false, hostTools: new Set() };

  const send = controlInput(bridge);
  const bind = createBinder(bridge);
  const begin = enforceBudgets(bridge);
  followHost(bridge);
  shapePrompt(bridge);
  guardTools(bridge);
  guardWrites(bridge);
  numberLines(bridge);
  findWithoutFd(pi);

  const handlers = (ctx: ExtensionCommandContext): typeof host.handlers => ({
    inventory: ({ awaited }) => takeInventory(bridge, ctx, awaited),
    bind: async (binding) => {
      await bind(binding, ctx);
      await rehearse(bridge, ctx);
    },
    start: async ({ binding, text, name, advice }) => {
      await bind(binding, ctx);
      await ctx.waitForIdle();
      if (bridge.phase !== "spare") throw new Error("This process has already served a run.");
      bridge.phase = "running";
      if (name) pi.setSessionName(name);
      begin(advice);
      send(text);
    },
    steer: (text) => {
      if (bridge.phase !== "running") throw new Error("The run has already finished.");
      send(text);
    },
    complete: (request, stream) => callModel(ctx, request, stream),
  });

  pi.registerCommand(CHANNEL, {
    handler: async (frame, ctx) => {
      host.handlers = handlers(ctx);
      host.receive(frame);
    },
  });

  pi.on("session_start", (_event, ctx) => {
    ui = ctx.ui;
    silenceIdleDialogs(bridge, ui);
    host.call("ready", { session: ctx.sessionManager.getSessionFile() ?? "" }).catch(() => undefined);
  });

  pi.on("agent_settled", () => {
    if (bridge.phase === "running") bridge.phase = "done";
  });
}

// pi loads a CommonJS file without compiling it, and takes the whole module as the factory.
export = bridgeExtension;
