import { execa } from "execa";
import which from "which";

const NAMES = [
  "chromium",
  "chromium-browser",
  "google-chrome",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "C:/Program Files/Google/Chrome/Application/chrome.exe",
];

function locate(): string | undefined {
  return (
    process.env["SUBAGENT_CHROMIUM"] ??
    NAMES.map((name) => which.sync(name, { nothrow: true })).find((path) => path !== null)
  );
}

export function findChromium(): string {
  const path = locate();
  if (!path)
    throw new Error("The browser tests need Chromium or Chrome. Install one, or give its path in SUBAGENT_CHROMIUM.");
  return path;
}

/** Installs Debian's Chromium where there is no browser and we are root. */
export async function installChromium(): Promise<void> {
  if (locate() || process.getuid?.() !== 0 || !which.sync("apt-get", { nothrow: true })) return;
  console.log("Installing Chromium with apt-get");
  const apt = execa({ env: { DEBIAN_FRONTEND: "noninteractive" } });
  await apt`apt-get update`;
  await apt`apt-get install --yes --no-install-recommends chromium`;
}
