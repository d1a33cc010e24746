import { downloadAndUnzipVSCode, resolveCliPathFromVSCodeExecutablePath } from "@vscode/test-electron";
import { join } from "node:path";
import { execa } from "execa";
import { hasMicromamba } from "../conda.ts";
import { CACHE } from "../paths.ts";
import { codeServerCommand, EDITOR_VERSION, type Profile, profileArgs } from "./code-server.ts";

/** Resolves to the executable of the desktop VS Code that matches a code-server version: 4.114.0 is VS Code 1.114.0. */
export const downloadDesktop = (version = EDITOR_VERSION) =>
  downloadAndUnzipVSCode({ version: version.replace(/^4\./, "1."), cachePath: join(CACHE, "vscode") });

/** Installs a package with the editor's own installer. */
export async function installVsix(vsix: string, profile: Profile): Promise<void> {
  const [program, args] = hasMicromamba()
    ? await codeServerCommand(profile)
    : [resolveCliPathFromVSCodeExecutablePath(await downloadDesktop()), profileArgs(profile)];
  // In an editor's terminal, VSCODE_IPC_HOOK_CLI would send the command to that editor.
  const env = { EXTENSIONS_GALLERY: "{}", VSCODE_IPC_HOOK_CLI: undefined };
  await execa(program, [...args, "--install-extension", vsix, "--force"], { env });
}
