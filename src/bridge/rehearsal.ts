import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { normalizeContext } from "@earendil-works/pi-ai/utils/transcript";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Bridge } from "./state.ts";

/** pi's adapters that send every request through the `fetch` that they are given. */
const REHEARSABLE = ["openai-completions", "openai-responses", "anthropic-messages"];
const ROUNDS = 3;
const rehearsed = new Set<string>();

/**
 * Loads the model's adapter and runs the HTTP path against a server inside this process, which takes most of the time
 * off the first real request. Nothing reaches the provider, and no credential is read.
 */
export async function rehearse(bridge: Bridge, ctx: ExtensionContext): Promise<void> {
  const { modelRegistry } = ctx;
  const model = ctx.model && modelRegistry.find(ctx.model.provider, ctx.model.id);
  if (!model || !REHEARSABLE.includes(model.api) || rehearsed.has(model.api)) return;
  // An extension's provider may reach the network in its own way.
  if (modelRegistry.getRegisteredProviderIds().includes(model.provider)) return;
  rehearsed.add(model.api);

  const server = createServer((request, response) => {
    request.resume().on("end", () => {
      response.writeHead(200, { "content-type": "text/event-stream", connection: "close" }).end("data: {}\n\n");
    });
  });
  try {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const local: typeof fetch = (_url, init) => fetch(baseUrl, { ...init, headers: {} });
    const messages = [{ role: "user" as const, content: "-", timestamp: 0 }];
    const tools = bridge.pi.getAllTools().filter(({ sourceInfo }) => sourceInfo.source === "builtin");
    const context = normalizeContext({ systemPrompt: "-", messages, tools });
    const provider = modelRegistry.getProvider(model.provider);
    for (let round = 0; round < ROUNDS && bridge.phase === "spare"; round++) {
      const options = { apiKey: "none", fetch: local, maxRetries: 0, signal: AbortSignal.timeout(2000) };
      await provider?.streamSimple({ ...model, baseUrl }, context, options).result();
    }
  } finally {
    server.close();
  }
}
