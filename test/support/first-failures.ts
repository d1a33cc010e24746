import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import type { Reporter } from "vitest/node";

/**
 * Ends the output with each file's first failure. Cases that share an editor fall one after another, so the last errors
 * on the screen, and in a log that is cut short, are seldom the cause.
 */
export const firstFailures: Reporter = {
  onTestRunEnd(modules) {
    for (const module of modules) {
      const [failed] = module.children.allTests("failed");
      const [error] = failed?.result().errors ?? module.errors();
      if (!error) continue;
      const line = error.stacks?.findLast(({ file }) => file === module.moduleId)?.line;
      const place = [relative(process.cwd(), module.moduleId), line].filter(Boolean).join(":");
      const message = stripVTControlCharacters(error.message).replaceAll(/\s+/g, " ").slice(0, 300);
      console.log(`First failure in ${place}: ${failed?.name ?? "outside its cases"}\n  ${message}`);
    }
  },
};
