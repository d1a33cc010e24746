import { build } from "../../../esbuild.mjs";
import { installSearchTools } from "../../../scripts/conda.ts";

export async function setup() {
  await installSearchTools();
  await build(["bridge", "pi"]);
}
