import { rmSync } from "node:fs";
import { tempDir } from "../files.ts";

/** Puts every `tempDir` of this run under one folder, which goes when the run ends. */
export function setup() {
  const root = tempDir();
  process.env["SUBAGENT_TEST_TMP"] = root;
  return () => rmSync(root, { recursive: true, force: true, maxRetries: 5 });
}
