import { existsSync } from "node:fs";
import { build } from "../../../esbuild.mjs";

export async function setup() {
  await build(existsSync("src/bridge/index.ts") ? ["bridge", "pi"] : ["pi"]);
}
