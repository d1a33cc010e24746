import { availableParallelism } from "node:os";
import { defineConfig, type Plugin } from "vitest/config";
import { firstFailures } from "./test/support/first-failures.ts";

const setup = (...names: string[]) => names.map((name) => `test/support/setup/${name}.ts`);

function project(name: string, timeout: number, options: object = {}) {
  const include = [`test/${name}/**/*.test.{ts,tsx}`];
  const expect = { poll: { timeout: 30_000 } };
  return { test: { name, include, testTimeout: timeout, hookTimeout: timeout, expect, ...options } };
}

/** For tests of the installed package. A project is set up before the root, so it needs a `temp` of its own. */
const WITH_EDITOR = { globalSetup: setup("temp", "tools", "package"), setupFiles: setup("show-failure") };

/** A file of test/host imports `vscode`, so vitest gets a module that runs it in an editor and reports its cases. */
const inHost: Plugin = {
  name: "in-host",
  enforce: "pre",
  load(id) {
    if (!/\/test\/host\/[^/]+\.ts$/.test(id)) return undefined;
    return `import { runInHost } from "../support/host/run-in-host.ts"; await runInHost(${JSON.stringify(id)});`;
  },
};

const PROJECTS = [
  project("unit", 60_000),
  project("pi", 90_000, { globalSetup: setup("pi") }),
  { ...project("host", 5000, { include: ["test/host/*.ts"], globalSetup: setup("tools", "host") }), plugins: [inHost] },
  project("browser", 180_000, WITH_EDITOR),
];

/** These are slow or cost money, so each runs only when `--mode` names it, a file at a time. */
const ON_REQUEST = [
  project("drills", 1_200_000, WITH_EDITOR),
  project("live", 600_000, WITH_EDITOR),
  project("bench", 1_800_000, {
    ...WITH_EDITOR,
    include: ["test/bench/*.ts"],
    globalSetup: [...WITH_EDITOR.globalSetup, ...setup("bench")],
  }),
];

export default defineConfig(({ mode }) => {
  const requested = ON_REQUEST.filter(({ test }) => test.name === mode);
  return {
    test: {
      globalSetup: setup("temp"),
      reporters: ["default", firstFailures],
      projects: requested.length > 0 ? requested : PROJECTS,
      maxWorkers: requested.length > 0 ? 1 : Math.max(2, Math.floor(availableParallelism() / 2)),
    },
  };
});
