import { chromium } from "playwright-core";
import { findChromium } from "../../../scripts/chromium.ts";

/** A headless browser that reaches nothing but loopback. */
export function launchChromium() {
  return chromium.launch({
    executablePath: findChromium(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu", "--disable-quic"],
  });
}
