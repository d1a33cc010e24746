import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { readIn } from "../support/reports.ts";

const CONTENT = Array.from({ length: 300 }, (_, index) => `line ${index + 1}\n`).join("");

describe.each(["reports.json", "report-relatives.json"])("%s", (name) => {
  const { files, cases } = JSON.parse(readFileSync(new URL(`../cases/${name}`, import.meta.url), "utf8"));
  const root = tempDir(Object.fromEntries(files.map((file) => [file, CONTENT])));

  for (const { text, role, ...expected } of cases) {
    test(JSON.stringify(text), async () => {
      const report = text.replaceAll("$ROOT", root);
      for (const variant of [report, report.replaceAll("\n", "\r\n")]) {
        const read = await readIn(root, variant, { role });
        for (const [key, value] of Object.entries(expected))
          expect(read[key], JSON.stringify(read[key])).toEqual(value);
      }
    });
  }
});
