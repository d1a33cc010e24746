// The copy of pi in the package is a small part of pi's files. It runs here from a folder with no node_modules above it.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { crc32, deflateSync } from "node:zlib";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { DIST } from "../../scripts/paths.ts";
import { tempDir } from "../support/files.ts";
import { costOf, createPiHome, type PiHomeOptions } from "../support/pi-home.ts";
import { callTool, inTurns, type ScriptedModel, startScriptedModel } from "../support/scripted-model.ts";

const copy = tempDir();
let model: ScriptedModel;

beforeAll(async () => {
  cpSync(join(DIST, "pi"), copy, { recursive: true });
  model = await startScriptedModel();
});
afterAll(() => model.close());

/** Resolves to pi's last message. */
async function prompt(cwd: string, options?: PiHomeOptions, ...args: string[]) {
  const { env } = createPiHome(model, options);
  const command = [join(copy, "dist/bundle/cli.js"), "--mode", "json", ...args, "-p", "Go"];
  const { stdout } = await execa(process.execPath, command, {
    cwd,
    env,
    extendEnv: false,
    stdin: "ignore",
    lines: true,
  });
  return stdout.map((line) => JSON.parse(line)).findLast(({ type }) => type === "message_end").message;
}

function blackPng(width: number, height: number) {
  const uint32 = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type: string, data: Buffer) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([uint32(width), uint32(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

test("streams a reply and prices it", async () => {
  const usage = { input: 1000, output: 50, cacheRead: 400, cacheWrite: 30 };
  model.reset(() => ({ thinking: "Hm.", chunks: ["Hel", Promise.resolve("unsent"), "lo"], usage }));
  const message = await prompt(tempDir());
  expect(message.content).toMatchObject([{ thinking: "Hm." }, { text: "Hello" }]);
  expect(message.usage).toMatchObject(usage);
  expect(message.usage.cost.total).toBeCloseTo(costOf(model.tally), 10);
});

test("loads a user's TypeScript extension", async () => {
  const extension = `
    import { Type } from "typebox";
    import { VERSION, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
    export default (pi: ExtensionAPI) => pi.registerTool({
      name: "version", label: "Version", description: "Version", parameters: Type.Object({}),
      execute: async () => ({ content: [{ type: "text", text: "pi " + VERSION }], details: {} }),
    });`;
  model.reset(inTurns(callTool("version", {}), "Done."));
  await prompt(tempDir(), { files: { "extensions/version.ts": extension } });
  expect(model.requests[1]?.toolResults).toEqual([expect.stringMatching(/^pi \d+\.\d+/)]);
});

test("scales down an image that it reads", async () => {
  model.reset(inTurns(callTool("read", { path: "wide.png" }), "Done."));
  await prompt(tempDir({ "wide.png": blackPng(4000, 20) }));
  expect(model.requests[1]?.toolResults[0]).toContain("2000x10");
});

test("runs codemode", async () => {
  model.reset(inTurns(callTool("codemode", { code: "return 1234 * 2" }), "Done."));
  await prompt(tempDir(), {}, "--tools", "read,codemode");
  expect(model.requests[1]?.toolResults[0]).toContain("2468");
});
