import { defineConfig, type Plugin } from "vitest/config";

const setup = (...names: string[]) => names.map((name) => `test/support/setup/${name}.ts`);

export function project(name: string, timeout: number, options: object = {}) {
  const include = [`test/${name}/**/*.test.{ts,tsx}`];
  const expect = { poll: { timeout: 30_000 } };
  return { test: { name, include, testTimeout: timeout, hookTimeout: timeout, expect, ...options } };
}

/** For tests of the installed package. */
export const WITH_EDITOR = { globalSetup: setup("tools", "package"), setupFiles: setup("show-failure") };

/** A file of test/host imports `vscode`, so vitest gets a module that runs it in an editor and reports its cases. */
const inHost: Plugin = {
  name: "in-host",
  enforce: "pre",
  load(id) {
    if (!/\/test\/host\/[^/]+\.ts$/.test(id)) return undefined;
    return `import { runInHost } from "../support/host/run-in-host.ts"; await runInHost(${JSON.stringify(id)});`;
  },
};

export default defineConfig({
  test: {
    globalSetup: setup("temp"),
    projects: [
      project("unit", 60_000),
      project("pi", 90_000, { globalSetup: setup("pi") }),
      {
        ...project("host", 5000, { include: ["test/host/*.ts"], globalSetup: setup("tools", "host") }),
        plugins: [inHost],
      },
      project("browser", 180_000, WITH_EDITOR),
    ],
  },
});
