import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { type Profile, profileIn } from "../../../scripts/editor/code-server.ts";
import { tempDir, writeFiles } from "../files.ts";

export const EXTENSION_ID = `${manifest.publisher}.${manifest.name}`;

/** Keeps the editor from covering the window or taking the processor. None of them concerns the extension. */
const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  // A terminal, a webview or an editor can take the focus well after the step that opened or closed it.
  "workbench.quickOpen.closeOnFocusLost": false,
  "workbench.colorTheme": "Default Dark Modern",
  "window.autoDetectColorScheme": false,
  "window.dialogStyle": "custom",
  "window.menuStyle": "custom",
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "files.autoSave": "off",
  "extensions.ignoreRecommendations": true,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "remote.autoForwardPorts": false,
  "update.mode": "none",
  "git.openRepositoryInParentFolders": "never",
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "always",
  "typescript.validate.enable": false,
  "javascript.validate.enable": false,
};

export function createProfile(settings: object = {}): Profile {
  const profile = profileIn(tempDir());
  writeFiles(profile.userData, { "User/settings.json": { ...QUIET_SETTINGS, ...settings } });
  return profile;
}

/** Makes the editor load the folder `id` of an extensions folder. */
export function listExtension(extensions: string, id: string, version: string): void {
  const location = { scheme: "file", path: decodeURI(pathToFileURL(join(extensions, id)).pathname) };
  const listed = JSON.parse(readFileSync(join(extensions, "extensions.json"), "utf8"));
  writeFiles(extensions, {
    "extensions.json": [...listed, { identifier: { id }, version, location, relativeLocation: id }],
  });
}

/** The extension's log channel, and the extension host's errors, from every window so far. */
export function readLog({ userData }: Profile): string {
  const logs = join(userData, "logs");
  if (!existsSync(logs)) return "";
  const read = (pattern: string) =>
    globSync(pattern, { cwd: logs })
      .toSorted()
      .map((file) => readFileSync(join(logs, file), "utf8"));
  const hostErrors = read("**/*exthost.log").flatMap((log) =>
    log.split(/^(?=\d{4}-)/m).filter((entry) => entry.includes("[error]")),
  );
  return [...read(`**/${EXTENSION_ID}/*.log`), ...hostErrors].join("");
}
