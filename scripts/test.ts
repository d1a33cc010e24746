// npm test. Arguments go to vitest, and leave out the static checks.
import { runStages, type Stage } from "./stages.ts";

const filters = process.argv.slice(2);

const checks: Stage[] = [
  { name: "format", command: ["oxfmt", "--check"] },
  { name: "lint", command: ["oxlint"] },
  { name: "types", command: ["tsc"] },
  { name: "types of scripts", command: ["tsc", "--project", "scripts"] },
  { name: "unused code", command: ["knip"] },
];

await runStages([...(filters.length > 0 ? [] : checks), { name: "tests", command: ["vitest", "run", ...filters] }]);
