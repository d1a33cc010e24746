// The other ways to run a subagent in pi. Each is an extension of a parent pi, whose model calls its tool.
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { findPackage } from "../../../scripts/build/notices.ts";
import { npmInstall } from "../../../scripts/npm-cache.ts";
import { ROOT } from "../../../scripts/paths.ts";
import { createPiHome } from "../../support/pi-home.ts";
import { callTool, type Reply, type ScriptedModel } from "../../support/scripted-model.ts";
import { AGENT, AGENT_FILES, type Contender, type Job, toDispatch } from "./job.ts";

const PI = findPackage("@earendil-works/pi-coding-agent", ROOT);

interface Peer {
  name: string;
  install(): Promise<string>;
  /** The parent model's replies that get the job done, in the foreground and four tasks at once. */
  replies(job: Job): Reply[];
}

export const EXAMPLE: Peer = {
  name: "pi's example",
  install: async () => join(PI, "examples/extensions/subagent/index.ts"),
  replies: (job) => [callTool("subagent", toDispatch(job))],
};

export const PACKAGES: Peer[] = [
  {
    name: "pi-subagents",
    install: () => npmInstall("pi-subagents", "0.88.1"),
    replies({ shape, tasks }) {
      if (shape === "single") return [callTool("subagent", { agent: AGENT, task: tasks[0], async: false })];
      const steps = JSON.stringify(tasks.map((task, index) => ({ key: `step${index}`, agent: AGENT, task })));
      const script =
        shape === "parallel"
          ? `return (await runs.all(${steps})).map((result) => result.output);`
          : `let previous = ""; for (const { key, agent, task } of ${steps}) ` +
            `previous = (await runs.run(key, { agent, task: task + " " + previous })).output; return previous;`;
      return [
        { text: `\`\`\`js workflow\n${script}\n\`\`\``, ...callTool("subagent", { workflow: true, async: false }) },
      ];
    },
  },
  {
    name: "@tintinweb/pi-subagents",
    install: () => npmInstall("@tintinweb/pi-subagents", "0.19.0"),
    replies({ shape, tasks }) {
      const shared = { subagent_type: AGENT, description: "Probe", run_in_background: false };
      const calls = tasks.map((prompt) => ({ name: "Agent", args: { ...shared, prompt } }));
      return shape === "chain" ? calls.map((call) => ({ toolCalls: [call] })) : [{ toolCalls: calls }];
    },
  },
];

const PEER_SETTINGS = {
  "extensions/subagent/config.json": { toolActivation: "eager", globalConcurrencyLimit: 4 },
  "subagents.json": { maxConcurrentForeground: 4 },
};

let queued: Reply[] = [];

/** The script for every request that comes from a peer's parent. */
export const answerParent = (): Reply => queued.shift() ?? "Done.";

export interface PeerOptions {
  model: ScriptedModel;
  cwd: string;
  node: string;
  /** pi packages in the user's settings. The parent leaves them out, since two would claim one tool name. */
  packages: string[];
}

export async function startPeer(peer: Peer, { model, cwd, node, packages }: PeerOptions): Promise<Contender> {
  const { env } = createPiHome(model, { settings: { packages }, files: { ...AGENT_FILES, ...PEER_SETTINGS } });
  const extensions = [join(import.meta.dirname, "pi-probe.js"), await peer.install()].flatMap((path) => ["-e", path]);
  const args = [join(PI, "dist/bundle/cli.js"), "--mode", "rpc", "--no-extensions", ...extensions];
  const parent = execa(node, args, { cwd, env, extendEnv: false, buffer: false, reject: false, stderr: "inherit" });
  const lines = parent.iterable()[Symbol.asyncIterator]();

  const run: Contender["run"] = async (job) => {
    queued = peer.replies(job);
    parent.stdin.write(`${JSON.stringify({ type: "prompt", message: "Delegate this." })}\n`);
    let span;
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      const event = JSON.parse(line.value);
      if (event.type === "tool_execution_end" && event.isError) throw new Error(`${peer.name}: ${line.value}`);
      if (event.statusKey === "bench") span = JSON.parse(event.statusText);
      if (event.type === "agent_settled") return span;
    }
    throw new Error(`The parent of ${peer.name} ended.`);
  };
  onTestFinished(() => void parent.kill());
  return { name: peer.name, run };
}
