import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Api, Model } from "@earendil-works/pi-ai";
import type * as Sdk from "@earendil-works/pi-coding-agent";
import { bridgeMethods, hostMethods } from "../protocol/bridge.ts";
import { Peer } from "../protocol/peer.ts";
import { enforceBudgets } from "./budgets.ts";
import { controlInput } from "./input.ts";
import { shapePrompt } from "./prompt.ts";
import type { Bridge } from "./state.ts";
import { guardTools } from "./tools.ts";

/** pi's adapters that need nothing but an address and a key. */
const REHEARSABLE = ["openai-completions", "openai-responses", "anthropic-messages", "google-generative-ai"];
const PROVIDER = "rehearsal";
const ROUNDS = 2;
const rehearsed = new Set<string>();

/**
 * Code is slow the first time that it runs. So a throwaway session sends a prompt along pi's whole path to a server inside
 * this process. It shares no provider, login, setting or extension with the real session, and writes no file.
 */
export async function rehearse(bridge: Bridge, { model: bound, modelRegistry }: Sdk.ExtensionContext): Promise<void> {
  const model = bound && modelRegistry.find(bound.provider, bound.id);
  // pi would send even a request for this machine to the proxy.
  const proxied = Object.keys(process.env).some((name) => /^https?_proxy$/i.test(name));
  if (!model || proxied || !REHEARSABLE.includes(model.api) || rehearsed.has(model.api)) return;
  rehearsed.add(model.api);

  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "text/event-stream", connection: "close" }).end("data: {}\n\n");
    });
  });
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const open = await stage(bridge, model, `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    for (let round = 0; round < ROUNDS && bridge.phase === "spare"; round++) {
      const session = await open();
      const settled = new Promise<void>((resolve) =>
        session.subscribe(({ type }) => type === "agent_settled" && resolve()),
      );
      await session.prompt(`/${PROVIDER} -`);
      await settled;
      session.dispose();
    }
  } finally {
    server.close();
  }
}

async function stage(bridge: Bridge, like: Model<Api>, baseUrl: string): Promise<() => Promise<Sdk.AgentSession>> {
  // The library beside pi's own entry is the code that is running. Without one, as in a compiled pi, this rejects.
  const library = join(dirname(realpathSync(process.argv[1] ?? "")), "index.js");
  const sdk = (await import(pathToFileURL(library).href)) as typeof Sdk;

  const none = async (): Promise<undefined> => undefined;
  const credentials = { read: none, modify: none, delete: none, list: async () => [] };
  const modelRuntime = await sdk.ModelRuntime.create({ credentials, modelsPath: null, refreshOnCreate: false });
  const { id, api, reasoning, input, cost, contextWindow, maxTokens } = like;
  const models = [{ id, name: id, reasoning, input, cost, contextWindow, maxTokens }];
  modelRuntime.registerProvider(PROVIDER, { baseUrl, api, apiKey: "none", models });
  const model = modelRuntime.getModel(PROVIDER, id);

  const folders = { cwd: dirname(library), agentDir: dirname(library) };
  const settingsManager = sdk.SettingsManager.inMemory({ retry: { enabled: false } });
  const bare = { noExtensions: true, noSkills: true, noPromptTemplates: true, noThemes: true, noContextFiles: true };

  return async () => {
    const extensionFactories = [(pi: Sdk.ExtensionAPI): void => understudy(pi, bridge)];
    const resourceLoader = new sdk.DefaultResourceLoader({ ...folders, ...bare, settingsManager, extensionFactories });
    await resourceLoader.reload();
    const parts = { modelRuntime, resourceLoader, settingsManager, sessionManager: sdk.SessionManager.inMemory() };
    return (await sdk.createAgentSession({ ...folders, ...parts, model, tools: bridge.pi.getActiveTools() })).session;
  };
}

/** The parts of the bridge that stand between a task and its first request, with no line to the host. */
function understudy(pi: Sdk.ExtensionAPI, real: Bridge): void {
  const bridge: Bridge = { ...real, pi, phase: "running", host: new Peer(hostMethods, bridgeMethods, () => undefined) };
  const send = controlInput(bridge);
  const begin = enforceBudgets(bridge);
  shapePrompt(bridge);
  guardTools(bridge);
  pi.registerCommand(PROVIDER, {
    handler: async (text, ctx) => {
      await ctx.waitForIdle();
      pi.setSessionName(text);
      begin({ lastTurn: false });
      send(text);
    },
  });
}
