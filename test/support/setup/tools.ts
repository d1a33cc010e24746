import { installChromium } from "../../../scripts/chromium.ts";
import { hasMicromamba, installSearchTools } from "../../../scripts/conda.ts";
import { installCodeServer } from "../../../scripts/editor/code-server.ts";
import { downloadDesktop } from "../../../scripts/editor/install.ts";

/** Installs what an editor test needs before the tests start, so that no two of them do it at once. */
export async function setup() {
  await installSearchTools();
  await installChromium();
  await (hasMicromamba() ? installCodeServer() : downloadDesktop());
}
