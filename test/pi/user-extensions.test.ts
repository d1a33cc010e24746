import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, createRig } from "../support/dispatch.ts";
import { extension, mcpServer, TIMER } from "../support/pi-extensions.ts";
import { scriptedProvider } from "../support/pi-home.ts";
import { processesOf } from "../support/processes.ts";
import { createRepo } from "../support/repo.ts";
import { callTool, inTurns } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const calls = (...names: string[]) => ({ toolCalls: names.map((name) => ({ name, args: {} })) });

test("a task arrives unchanged, whatever it starts with or holds", async () => {
  const texts = [
    "/mine now",
    "/skill:tidy @a.ts",
    "/greet you",
    "@a.ts",
    "--version",
    "!touch made",
    `  "a" 'b' \`c\` %PATH% $HOME $& & | ^ \\ \r\n\n中文 🙂 \u2028\t\n`,
  ];
  const files = {
    "extensions/mine.js": extension('pi.registerCommand("mine", { handler: async () => {} });'),
    "prompts/greet.md": "Hello $1",
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: d\n---\nTidy up.",
  };
  const rig = await createRig({ folder: { "a.ts": "" }, home: { files } });
  // Steering takes the same way as a task, so one process can try them all.
  rig.model.script = async ({ turn }) => {
    const next = texts[turn + 1];
    if (next === undefined) return "Done.";
    await rig.dispatcher.steer(rig.latest().runs[0]!.id, next);
    return callTool("ls", {});
  };
  await rig.run({ agent: "scout", task: texts[0] });
  expect(rig.model.requests.map(({ lastUser }) => lastUser)).toEqual(texts);
});

test("a run is not disturbed by an extension's timer, dialog, prompts or prints", async () => {
  const source = `
    ${TIMER}
    console.log("settings loaded, nothing blocked");
    pi.on("session_start", async (_event, ctx) => {
      await ctx.ui.confirm("Ready?", "");
      await ctx.ui.select("Which?", ["a"]);
      pi.sendUserMessage("Uninvited at the start");
    });
    pi.on("agent_end", () => pi.sendUserMessage("Uninvited at the end", { deliverAs: "followUp" }));
    pi.on("turn_start", () => void fs.writeSync(1, 'a line\\n{"type":"theirs"}\\nnull\\n'));
    pi.on("message_end", () => void fs.writeSync(1, '{"type":"no line end"}'));
    pi.on("agent_settled", () => void fs.writeSync(1, "no line end"));`;
  const rig = await createRig({ home: { files: { "extensions/noisy.js": extension(source) } } });

  expect(await rig.run({ agent: "scout", task: "Go" })).toMatchObject([
    { status: "ok", output: "Done.", usage: { turns: 1 } },
  ]);

  rig.pi.spares.cool();
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
  expect(rig.model.requests).toHaveLength(1);
  expect(JSON.stringify(rig.model.requests[0]!.body)).not.toContain("Uninvited");
});

test("an extension cannot make a spare call the model, bound or not", async () => {
  const source = `
    const wake = () => pi.sendMessage({ customType: "mine", content: "Wake up", display: false }, { triggerTurn: true });
    pi.on("session_start", wake);
    pi.on("model_select", () => void setTimeout(wake, 20));
    let settled = 0;
    pi.on("agent_settled", () => fs.writeFileSync("settled-" + ++settled, ""));`;
  const files = { "extensions/eager.js": extension(source), "agents/other.md": agent("model: small") };
  const rig = await createRig({ home: { files } });

  rig.dispatcher.warm({ agent: "other" });
  await until(() => existsSync(join(rig.folder, "settled-2")));

  expect(rig.model.requests).toEqual([]);
  expect(await rig.run({ agent: "other", task: "Go" })).toMatchObject([{ status: "ok", usage: { turns: 1 } }]);
});

test("a user's tools named task and git do not displace ours, nor delegate uncounted", async () => {
  const files = {
    "extensions/tools.js": extension('tool("task"); tool("git"); tool("mine");'),
    "agents/boss.md": agent("tools: git\nallowSubagents: true"),
    "agents/plain.md": agent(""),
  };
  const toolCalls = [
    { name: "task", args: { agent: "plain", task: "Nested" } },
    { name: "git", args: { command: "status" } },
  ];
  const rig = await createRig({
    folder: createRepo().dir,
    home: { files },
    script: (request) => inTurns(request.firstUser === "Go" ? { toolCalls } : calls("task", "git"), "Done.")(request),
  });

  const [result] = await rig.run({ agent: "boss", task: "Go" });

  expect(result).toMatchObject({ status: "ok", children: [{ agent: "plain", status: "ok" }] });
  expect(rig.model.requests).toMatchObject([
    { tools: ["git", "task"] },
    { tools: ["read", "bash", "edit", "write", "git", "mine"] },
    { toolResults: [expect.not.stringContaining("of the user"), "git of the user"] },
    { toolResults: [expect.stringContaining("plain: ok"), "## main"] },
  ]);
});

test("an extension may supply the only provider", async () => {
  const rig = await createRig({ loggedIn: false });
  const source = `
    const provider = ${JSON.stringify(scriptedProvider(rig.model.url))};
    pi.registerProvider("mine", { ...provider, models: provider.models.slice(0, 1) });`;
  rig.home.write({ "extensions/provider.js": extension(source) });
  expect(await rig.run({ agent: "scout", task: "Go" })).toMatchObject([{ status: "ok", model: "mine/main" }]);
});

test("an extension that cannot load is named", async () => {
  const rig = await createRig({ home: { files: { "extensions/broken.js": extension('throw new Error("Oops");') } } });
  await expect(rig.run({ agent: "scout", task: "Go" })).rejects.toThrow(/broken\.js.*Oops/s);
});

test("late, MCP and codemode tools stay out of an allowlist, and reach an agent that lists them", async () => {
  const files = {
    "extensions/late.js": extension('pi.on("before_agent_start", () => void tool("late"));'),
    "mcp.json": { mcpServers: { near: mcpServer("direct"), far: mcpServer("codemode") } },
    "agents/narrow.md": agent("tools: read"),
    "agents/scripting.md": agent("tools: read, codemode"),
    "agents/stamping.md": agent("tools: mcp__near__stamp"),
  };
  const attempts = ["mcp__far__stamp({})", 'write({ path: "written", content: "" })', "late({})"];
  const code = `${attempts.map((call) => `try { await tools.${call}; } catch {}`).join("\n")} return 6 * 7;`;
  const toolCalls = [...calls("late", "mcp__near__stamp").toolCalls, { name: "codemode", args: { code } }];
  const rig = await createRig({ home: { files }, script: inTurns({ toolCalls }, "Done.") });
  const requestsOf = (task: string) => rig.model.requests.filter(({ firstUser }) => firstUser === task);

  await rig.run({ tasks: ["narrow", "scripting"].map((name) => ({ agent: name, task: name })) });

  expect(requestsOf("narrow").map(({ tools }) => tools)).toEqual([["read"], ["read"]]);
  expect(JSON.stringify(requestsOf("narrow")[0]!.body)).not.toMatch(/mcp/i);
  expect(requestsOf("scripting")[1]).toMatchObject({
    tools: ["read", "codemode"],
    toolResults: [expect.not.stringContaining("of the user"), expect.any(String), expect.stringContaining("42")],
  });
  expect(readdirSync(rig.folder)).toEqual([]);

  await rig.run({ agent: "stamping", task: "stamping" });
  expect(requestsOf("stamping")[1]).toMatchObject({ tools: ["mcp__near__stamp"] });
  expect(readdirSync(rig.folder)).toEqual(["stamped"]);
  await rig.close();
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});
