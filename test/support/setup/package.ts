import { profileIn } from "../../../scripts/editor/code-server.ts";
import { installVsix } from "../../../scripts/editor/install.ts";
import { packageExtension } from "../../../scripts/package.ts";
import { remove, tempDir } from "../files.ts";

/** Packages and installs once. Each editor gets a copy of the resulting extensions folder. */
export async function setup() {
  const dir = tempDir();
  const profile = profileIn(dir);
  await installVsix(await packageExtension(dir), profile);
  process.env["SUBAGENT_TEST_INSTALLED"] = profile.extensions;
  // A project is set up before the run's own temporary folder exists.
  return () => remove(dir);
}
