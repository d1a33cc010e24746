import { cpSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "../../test/support/files.ts";
import { createRepo, type Repo } from "../../test/support/repo.ts";
import { ROOT } from "../paths.ts";

/** The sample's uncommitted bug. */
export const BUG = {
  path: "src/discounts.js",
  line: 8,
  right: "return Math.round(cents * (1 - percent / 100));",
  wrong: "return Math.round(cents * (1 - percent));",
};

/** A new git repository, outside the checkout, with the sample project and an uncommitted change to review. */
export function createSample(): Repo {
  const dir = join(tempDir(), "corner-shop");
  cpSync(join(ROOT, "test", "sample"), dir, { recursive: true });
  const repo = createRepo({}, dir);
  const changed = repo.read(BUG.path).replace("get(code)", "get(code?.toUpperCase())").replace(BUG.right, BUG.wrong);
  repo.write({ [BUG.path]: changed });
  return repo;
}
