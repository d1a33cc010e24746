// npm run drills [-- old-pi | old-editor | FILTER...]. With no arguments, runs all three stages.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { npmInstall } from "./npm-cache.ts";
import { runStages, type Stage } from "./stages.ts";

const OLDEST_PI = "1.0.3";
const OLDEST_EDITOR = "4.109.2";

const args = process.argv.slice(2);
const filters = args.filter((arg) => arg !== "old-pi" && arg !== "old-editor");

const stages: Stage[] = [
  { name: "drills", command: ["vitest", "run", "--mode", "drills", ...filters] },
  {
    name: "old-pi",
    command: ["vitest", "run", "--project", "pi", ...filters],
    async env() {
      const pi = await npmInstall("@earendil-works/pi-coding-agent", OLDEST_PI);
      const { bin } = JSON.parse(readFileSync(join(pi, "package.json"), "utf8"));
      return { SUBAGENT_TEST_PI: join(pi, bin.pi) };
    },
  },
  {
    name: "old-editor",
    command: ["vitest", "run", "--project", "browser", ...filters],
    env: async () => ({ SUBAGENT_TEST_EDITOR: OLDEST_EDITOR }),
  },
];

const named = stages.filter(({ name }) => args.includes(name));
await runStages(named.length > 0 ? named : args.length > 0 ? stages.slice(0, 1) : stages);
