import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/**
 * The pi extension for the login terminal. pi has no option that opens its login, and ignores an Enter that is typed
 * before it has started, so the key is pressed from inside.
 */
function loginExtension(pi: ExtensionAPI): void {
  pi.on("session_start", ({ reason }, { ui }) => {
    if (reason !== "startup") return;
    ui.setEditorText("/login");
    setImmediate(() => process.stdin.emit("data", "\r"));
  });
}

export = loginExtension;
