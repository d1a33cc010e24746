import { readFileSync } from "node:fs";
import { availableParallelism, cpus, loadavg, totalmem, type } from "node:os";
import { join } from "node:path";
import { CACHE } from "../../../scripts/paths.ts";
import type { Figure } from "../bench.ts";
import { tempDir, writeFiles } from "../files.ts";

/** Collects the figures of every file, and ends the run with one Markdown table of them. */
export function setup() {
  const file = join(tempDir({ "figures.jsonl": "" }), "figures.jsonl");
  process.env["SUBAGENT_BENCH_FIGURES"] = file;
  const machine =
    `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()}. ` +
    `Load average at the start: ${loadavg()[0]?.toFixed(1)}.`;
  return () => {
    const figures: Figure[] = readFileSync(file, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const rows = [["Measure", "Median", "p95", "Samples", "Must", "Aim"], Array(6).fill("---"), ...figures.map(cells)];
    const report = `${machine}\n\n${rows.map((row) => `| ${row.join(" | ")} |\n`).join("")}`;
    writeFiles(CACHE, { "bench.md": report });
    console.log(`${report}\nSaved as ${join(CACHE, "bench.md")}`);
  };
}

function cells(figure: Figure): string[] {
  const digits = { maximumSignificantDigits: 3, maximumFractionDigits: 0, roundingPriority: "morePrecision" } as const;
  const show = (value?: number) =>
    typeof value === "number" ? `${value.toLocaleString("en", digits)} ${figure.unit}`.trim() : "";
  const judged = figure[figure.judge ?? "median"] ?? NaN;
  const verdict = (limit?: number) =>
    limit === undefined ? "" : `${show(limit)}: ${judged <= limit ? "met" : "**missed**"}`;
  return [
    figure.name,
    show(figure.median),
    show(figure.p95),
    `${figure.samples}`,
    verdict(figure.must),
    verdict(figure.aim),
  ];
}
