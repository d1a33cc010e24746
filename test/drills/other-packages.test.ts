// Other ways to delegate that a user may have installed in pi. Through them, agents would run uncounted.
import { join } from "node:path";
import { expect, test } from "vitest";
import { npmInstall } from "../../scripts/npm-cache.ts";
import { ROOT } from "../../scripts/paths.ts";
import { agent, createRig } from "../support/dispatch.ts";
import { processesOf } from "../support/processes.ts";
import { inTurns } from "../support/scripted-model.ts";

const EXAMPLE = join(ROOT, "node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts");

test.each([
  ["pi's example extension", async () => ({ extensions: [EXAMPLE] })],
  ["pi-subagents", async () => ({ packages: [await npmInstall("pi-subagents", "0.88.1")] })],
  ["@tintinweb/pi-subagents", async () => ({ packages: [await npmInstall("@tintinweb/pi-subagents", "0.19.0")] })],
])("with %s installed, an agent delegates only through us", async (_name, settings) => {
  const args = { agent: "plain", task: "Nested", subagent_type: "plain", prompt: "Nested", description: "d" };
  const toolCalls = [
    ...["subagent", "Agent"].map((name) => ({ name, args })),
    { name: "task", args: { agent: "plain", task: "Nested" } },
  ];
  const files = { "agents/boss.md": agent("allowSubagents: true"), "agents/plain.md": agent("name: plain") };
  const rig = await createRig({
    home: { settings: await settings(), files },
    script: (request) => (request.firstUser === "Go" ? inTurns({ toolCalls }, "Done.")(request) : "Nested reply."),
  });

  expect(await rig.run({ agent: "boss", task: "Go" })).toMatchObject([{ status: "ok", children: [{ status: "ok" }] }]);

  const own = ["read", "bash", "edit", "write"];
  expect(rig.model.requests.map(({ tools }) => tools)).toEqual([[...own, "task"], own, [...own, "task"]]);
  expect(rig.model.requests[1]!.system).not.toMatch(/sub-?agent|\bAgent tool/i);
  await rig.close();
  await expect.poll(() => processesOf(rig.home)).toEqual([]);
});
