import { profileIn } from "../../../scripts/editor/code-server.ts";
import { installVsix } from "../../../scripts/editor/install.ts";
import { packageExtension } from "../../../scripts/package.ts";
import { tempDir } from "../files.ts";

/** Packages and installs once. Each editor gets a copy of the resulting extensions folder. */
export async function setup() {
  const profile = profileIn(tempDir());
  await installVsix(await packageExtension(tempDir()), profile);
  process.env["SUBAGENT_TEST_INSTALLED"] = profile.extensions;
}
