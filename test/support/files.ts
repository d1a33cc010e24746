import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** Contents by relative path. A plain object is written as JSON, and `null` deletes. */
export type Files = Record<string, string | Uint8Array | object | null>;

/** A new folder outside the checkout. The test runner removes it when the whole run ends. */
export function tempDir(files: Files = {}): string {
  const dir = realpathSync(mkdtempSync(join(process.env["SUBAGENT_TEST_TMP"] ?? tmpdir(), "t-")));
  writeFiles(dir, files);
  return dir;
}

export function writeFiles(dir: string, files: Files): void {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    if (content === null) {
      rmSync(path, { recursive: true, force: true });
      continue;
    }
    mkdirSync(dirname(path), { recursive: true });
    const isData = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(path, isData ? content : JSON.stringify(content, null, 2));
  }
}
