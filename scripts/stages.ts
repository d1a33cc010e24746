import { execa } from "execa";
import { ROOT } from "./paths.ts";

export interface Stage {
  name: string;
  /** A program from `node_modules/.bin`, and its arguments. */
  command: [string, ...string[]];
  /** Resolves to variables to add to the environment. */
  env?: () => Promise<Record<string, string>>;
}

/** Runs every stage, even after one has failed, then lists the outcomes and sets the exit code. */
export async function runStages(stages: Stage[]): Promise<void> {
  const outcomes = [];
  for (const { name, command, env } of stages) {
    console.log(`\n== ${name}`);
    const options = { cwd: ROOT, preferLocal: true, stdio: "inherit", reject: false, env: await env?.() } as const;
    const { failed, durationMs } = await execa(command[0], command.slice(1), options);
    outcomes.push(`${failed ? "FAILED" : "passed"}  ${name} (${Math.round(durationMs / 1000)} s)`);
    if (failed) process.exitCode = 1;
  }
  console.log(`\n${outcomes.join("\n")}`);
}
