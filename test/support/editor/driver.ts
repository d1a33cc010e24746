import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type * as vscode from "vscode";
import type { Api } from "../../../src/protocol/api.ts";
import { until } from "../until.ts";
import { EXTENSION_ID } from "./profile.ts";

export interface Host {
  vscode: typeof vscode;
  require: NodeJS.Require;
  /** Activates the extension. */
  api(): Promise<Api>;
  /** Kept from one call to the next, until the window reloads. */
  state: Record<string, any>;
}

/** Runs a function in the extension host. It is sent as text, so it sees only its arguments; values travel as JSON. */
export type Evaluate = <T, A = undefined>(run: (host: Host, argument: A) => T, argument?: A) => Promise<Awaited<T>>;

/** The test's end of the driver extension. */
export async function listenForDriver() {
  const waiting: Socket[] = [];
  const server = createServer({ noDelay: true }, (socket) => waiting.push(socket.on("error", () => socket.destroy())));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const manifest = {
    name: "driver",
    main: "main.cjs",
    activationEvents: ["*"],
    driver: { port: (server.address() as AddressInfo).port, extensionId: EXTENSION_ID },
  };
  return {
    extension: { "package.json": manifest, "main.cjs": readFileSync(new URL("driver-extension.cjs", import.meta.url)) },
    /** Waits for the next extension host to start. */
    nextHost: async () => evaluateOver(await until(() => waiting.shift(), "the extension host to start", 120_000)),
    close: () => void server.close(),
  };
}

function evaluateOver(socket: Socket): Evaluate {
  const calls = new Map<number, PromiseWithResolvers<any>>();
  const gone = () => new Error("The extension host has gone.");
  let lastId = 0;
  let unread = "";
  socket.setEncoding("utf8").on("data", (data: string) => {
    const lines = (unread + data).split("\n");
    unread = lines.pop()!;
    for (const { id, value, error } of lines.map((line) => JSON.parse(line))) {
      if (error) calls.get(id)?.reject(new Error(`In the extension host: ${error}`));
      else calls.get(id)?.resolve(value);
      calls.delete(id);
    }
  });
  socket.on("close", () => calls.forEach((call) => call.reject(gone())));
  return (run, argument) => {
    if (socket.destroyed) return Promise.reject(gone());
    const call = Promise.withResolvers<any>();
    calls.set(++lastId, call);
    socket.write(`${JSON.stringify({ id: lastId, source: run.toString(), argument })}\n`);
    return call.promise;
  };
}
