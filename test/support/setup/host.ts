import type { TestProject } from "vitest/node";
import { build } from "../../../esbuild.mjs";

export async function setup({ globalConfig }: TestProject) {
  process.env["SUBAGENT_TEST_PATTERN"] = globalConfig.testNamePattern?.source ?? "";
  await build();
}
