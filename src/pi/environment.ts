import { delimiter } from "node:path";

/** These describe the editor's own process. In an agent's shell they would break Electron apps, or drive the editor. */
const EDITOR_ONLY = /^(VSCODE_|ELECTRON_|CODE_SERVER_|NODE_EXEC_PATH$|CHROME_DESKTOP$|ORIGINAL_XDG_CURRENT_DESKTOP$)/i;
/** A remote editor sets BROWSER to this script, which works only with the variables above. */
const EDITOR_BROWSER = /[/\\]bin[/\\]helpers[/\\]browser\.(sh|cmd)$/;

/** `extraPath` goes last, so that the user's own programs win. */
export function childEnvironment(env: NodeJS.ProcessEnv, extraPath: readonly string[]): NodeJS.ProcessEnv {
  const kept = Object.fromEntries(
    Object.entries(env).filter(([name, value = ""]) => !EDITOR_ONLY.test(name) && !EDITOR_BROWSER.test(value)),
  );
  const pathKey = Object.keys(kept).find((name) => name.toUpperCase() === "PATH") ?? "PATH";
  return {
    ...kept,
    [pathKey]: [kept[pathKey], ...extraPath].filter(Boolean).join(delimiter),
    // Tells the pi-subagents package to stay out of this process.
    PI_SUBAGENT_CHILD: "1",
    // Windows would otherwise find a repository's own node.exe or rg.exe first.
    ...(process.platform === "win32" && { NoDefaultCurrentDirectoryInExePath: "1" }),
  };
}
