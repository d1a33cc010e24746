import { chmodSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SEARCH_TOOLS } from "../../scripts/paths.ts";
import { bareBinding } from "../support/bare-binding.ts";
import { createRig } from "../support/dispatch.ts";
import { tempDir } from "../support/files.ts";
import { extension } from "../support/pi-extensions.ts";
import { createPiHome, PI_CLI } from "../support/pi-home.ts";
import { pisOf } from "../support/processes.ts";
import { inTurns } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";

const REAL_PI = `exec "${process.execPath}" "${PI_CLI}" "$@"`;
const GO = { agent: "scout", task: "Go" };

/** Returns the folder of a shell script named `pi`. */
function launcher(script: string, folder = "bin"): string {
  const bin = join(tempDir({ [`${folder}/pi`]: `#!/bin/sh\n${script}\n` }), folder);
  chmodSync(join(bin, "pi"), 0o755);
  return bin;
}

const rigWithOnPath = (bin: string) =>
  createRig({ settings: { piPath: undefined }, env: { PATH: bin + delimiter + createPiHome().env["PATH"] } });

test("a good pi on PATH is used, from a folder with spaces and Chinese characters", async () => {
  const rig = await rigWithOnPath(launcher(REAL_PI, "我的 工具 & more"));
  const cwd = join(rig.folder, "项目 100%");
  mkdirSync(cwd);
  expect(await rig.run({ ...GO, cwd })).toMatchObject([{ status: "ok" }]);
  expect(await rig.pi.locator.locate()).toMatchObject({ origin: "path" });
});

test.each([
  ["is too old", "echo 0.74.2"],
  [
    "starts under the wrong Node",
    "echo 'SyntaxError: Invalid regular expression flags\n\nNode.js v18.20.4' >&2; exit 1",
  ],
  ["is another program", "echo 3.14159"],
  ["tells its version and cannot boot", '[ "$1" = --version ] && echo 1.11.0'],
])("the packaged pi serves when the one on PATH %s", async (_fault, script) => {
  const rig = await rigWithOnPath(launcher(script));
  expect(await rig.run(GO)).toMatchObject([{ status: "ok" }]);
  expect(await rig.pi.locator.locate()).toMatchObject({ origin: "packaged" });
  expect(rig.log.join("\n")).toContain("Using the packaged pi");
});

test("a pi that npm installed is not started to learn its version", async () => {
  const prefix = tempDir({
    "pi/package.json": { name: "@earendil-works/pi-coding-agent", version: "1.2.3" },
    "pi/dist/bundle/cli.js": "#!/bin/sh\necho 'Needs Node 22' >&2; exit 1\n",
  });
  const [bin, script] = [tempDir(), join(prefix, "pi/dist/bundle/cli.js")];
  chmodSync(script, 0o755);
  symlinkSync(script, join(bin, "pi"));
  const rig = await rigWithOnPath(bin);
  expect(await rig.pi.locator.locate()).toMatchObject({ origin: "path", version: "1.2.3" });

  rig.settings.piPath = join(bin, "pi");
  await expect(rig.run(GO)).rejects.toMatchObject({
    message: expect.stringMatching(/subagent\.piPath.*Needs Node 22/s),
    cure: { kind: "open-setting" },
  });
  rig.settings.piPath = undefined;
  expect(await rig.run(GO)).toMatchObject([{ status: "ok" }]);
});

test("warming a spare sends the provider nothing and writes no session", async () => {
  const rig = await createRig();
  const key = { cwd: rig.folder, approve: false, extensions: true };
  const { child, inventory } = await rig.pi.spares.take({ key }, new AbortController().signal);
  await child.bridge.call("bind", bareBinding(inventory));
  await child.close();
  expect(rig.model.requests).toEqual([]);
  const written = [rig.storage, rig.home.home].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map(String),
  );
  expect(written.filter((name) => name.endsWith(".jsonl"))).toEqual([]);
});

test("a wrong piPath is an error that names the cause, and mending it needs no reload", async () => {
  const rig = await createRig();
  const causes = {
    [join(rig.folder, "missing")]: "no such program",
    [join(rig.folder, "missing.js")]: "no such file",
    [join(launcher("echo 0.74.2"), "pi")]: "0.74.2",
    [join(launcher("echo 'Needs Node 22' >&2; exit 1"), "pi")]: "Needs Node 22",
  };
  for (const [piPath, cause] of Object.entries(causes)) {
    rig.settings.piPath = piPath;
    await expect(rig.run(GO)).rejects.toMatchObject({
      message: expect.stringContaining(cause),
      cure: { kind: "open-setting", setting: "subagent.piPath" },
    });
  }
  rig.settings.piPath = ` "${join(launcher(REAL_PI, "with space"), "pi")}" `;
  expect(await rig.run(GO)).toMatchObject([{ status: "ok" }]);
});

test("searching works with only the editor's ripgrep, when pi cannot download its own or fd", async () => {
  const editorBin = tempDir();
  symlinkSync(join(SEARCH_TOOLS, "rg"), join(editorBin, "rg"));
  const toolCalls = [
    { name: "grep", args: { pattern: "needle" } },
    { name: "find", args: { pattern: "*.ts" } },
    { name: "find", args: { pattern: "deep/*.ts", path: "src" } },
    { name: "find", args: { pattern: "dee*" } },
  ];
  const rig = await createRig({
    folder: { "src/deep/a.ts": "needle\n", "b.ts": "", "out/c.ts": "needle\n", ".gitignore": "out\n" },
    env: { PATH: tempDir() },
    extraPath: [editorBin],
    script: inTurns({ toolCalls }, "Done."),
  });
  await rig.run(GO);
  expect(rig.model.requests[1]!.toolResults).toEqual([
    expect.stringContaining("src/deep/a.ts:1: needle"),
    "b.ts\nsrc/deep/a.ts",
    "deep/a.ts",
    "src/deep/",
  ]);
});

test.each(["settings.json", "trust.json"])("a pi that finds %s locked is started again", async (file) => {
  const rig = await createRig({
    folder: { ".pi/settings.json": {} },
    home: {
      settings: { defaultModel: "small" },
      files: { "extensions/loud.js": extension('pi.on("session_start", () => console.error("-".repeat(5000)));') },
    },
  });
  const lock = join(rig.home.agentDir, `${file}.lock`);
  mkdirSync(lock);
  const running = rig.run(GO);
  await until(() => rig.log.some((line) => line.includes("already being held")));
  rmSync(lock, { recursive: true, force: true });
  expect(await running).toMatchObject([{ status: "ok", model: "scripted/small" }]);
});

test("settings that pi cannot parse are an error, not a run on another model", async () => {
  const rig = await createRig({ home: { files: { "settings.json": '{ "defaultModel": "small", }' } } });
  await expect(rig.run(GO)).rejects.toMatchObject({
    message: expect.stringContaining("JSON"),
    cure: { kind: "open-file", file: join(rig.home.agentDir, "settings.json") },
  });
});

test("signs of intent that never pause neither keep a spare from booting nor an unwanted one alive", async () => {
  const rig = await createRig();
  const { spares } = rig.pi;
  let hint = () => spares.warm({ key: { cwd: rig.folder, approve: false, extensions: true } });
  const hints = setInterval(() => hint(), 1);
  onTestFinished(() => clearInterval(hints));

  await expect.poll(() => pisOf(rig.home)).toHaveLength(1);
  hint = () => spares.cool();
  await expect.poll(() => pisOf(rig.home)).toEqual([]);
});

test("at most one spare waits unclaimed, and it goes when it has been idle too long", async () => {
  const rig = await createRig({ idleMs: 2000 });
  const key = { cwd: rig.folder, approve: false, extensions: true };
  const boots: boolean[] = [];
  rig.pi.spares.onBoot((_inventory, { extensions }) => boots.push(extensions));
  const keepWarm = (extensions: boolean) => rig.pi.spares.warm({ key: { ...key, extensions } });

  for (const extensions of [true, false]) {
    const renewal = setInterval(keepWarm, 200, extensions);
    await until(() => boots.includes(extensions) && pisOf(rig.home).length === 1);
    clearInterval(renewal);
  }

  expect(boots).toEqual([true, false]);
  await expect.poll(() => pisOf(rig.home)).toEqual([]);
});
