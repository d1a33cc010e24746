// Starts an editor and gives its window as a Playwright page: code-server where micromamba exists, else desktop VS Code.
import { _electron, type Page } from "playwright-core";
import { hasMicromamba } from "../../../scripts/conda.ts";
import { type Profile, profileArgs, serve } from "../../../scripts/editor/code-server.ts";
import { downloadDesktop } from "../../../scripts/editor/install.ts";
import { launchChromium } from "./chromium.ts";

export interface Launch {
  profile: Profile;
  env: Record<string, string>;
  /** A folder or a `.code-workspace` file. */
  open?: string;
  restricted?: boolean;
  version?: string;
}

export interface Launched {
  page: Page;
  /** Opens another window of the same editor on the same workspace. */
  newPage(): Promise<Page>;
  close(): Promise<void>;
}

const VIEWPORT = { width: 1400, height: 900 };

export const launch = (options: Launch): Promise<Launched> =>
  hasMicromamba() ? inBrowser(options) : onDesktop(options);

/** `prepare` runs before the page loads, and may add to its query. */
export async function inBrowser(
  { profile, env, open, restricted, version }: Launch,
  prepare?: (page: Page, authority: string) => Promise<Record<string, string>>,
): Promise<Launched> {
  const args = ["--auth", "none", ...(restricted ? [] : ["--disable-workspace-trust"])];
  const [server, browser] = await Promise.all([serve(profile, env, args, version), launchChromium()]);
  const context = await browser.newContext({ viewport: VIEWPORT, permissions: ["clipboard-read", "clipboard-write"] });
  const target = open ? { [open.endsWith(".code-workspace") ? "workspace" : "folder"]: open } : { ew: "true" };
  const newPage = async () => {
    const page = await context.newPage();
    const query = new URLSearchParams({ ...target, ...(await prepare?.(page, server.authority)) });
    await page.goto(`http://${server.authority}/?${query}`, { waitUntil: "commit" });
    return page;
  };
  return {
    page: await newPage(),
    newPage,
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

async function onDesktop({ profile, env, open, restricted, version }: Launch): Promise<Launched> {
  const trust = restricted ? [] : ["--disable-workspace-trust"];
  const app = await _electron.launch({
    executablePath: await downloadDesktop(version),
    args: [
      ...profileArgs(profile),
      ...trust,
      "--force-disable-user-env",
      "--use-inmemory-secretstorage",
      open ?? "--new-window",
    ],
    env,
  });
  const page = await app.firstWindow();
  await page.setViewportSize(VIEWPORT);
  return {
    page,
    newPage: () => Promise.reject(new Error("Two windows on one folder need code-server. Install micromamba.")),
    close: () => app.close(),
  };
}
