import { defineConfig } from "vitest/config";

function project(name: string, timeout: number, setup?: string, more = {}) {
  const globalSetup = setup ? [`test/support/setup/${setup}.ts`] : [];
  const include = [`test/${name}/**/*.test.{ts,tsx}`];
  return {
    test: {
      name,
      include,
      globalSetup,
      testTimeout: timeout,
      hookTimeout: timeout,
      expect: { poll: { timeout: 30_000 } },
      ...more,
    },
  };
}

export default defineConfig({
  test: {
    globalSetup: ["test/support/setup/temp.ts"],
    projects: [project("unit", 60_000), project("pi", 90_000, "pi")],
  },
});
