// A real editor with the package installed outside the checkout, in an empty profile, with no pi on PATH.
import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../../scripts/editor/code-server.ts";
import { listenForDriver } from "./editor/driver.ts";
import { launch } from "./editor/launch.ts";
import { createProfile, EXTENSION_ID, listExtension, readLog } from "./editor/profile.ts";
import { driveWorkbench } from "./editor/workbench.ts";
import { type Files, tempDir, writeFiles } from "./files.ts";
import { createPiHome, type PiHome } from "./pi-home.ts";

export interface EditorOptions {
  /** Several make a multi-root workspace, and none an empty window. */
  folder?: string | string[];
  /** By default, a home with no login. */
  home?: PiHome;
  /** User settings. */
  settings?: object;
  /** Opens the folder in Restricted Mode. */
  restricted?: boolean;
  /** More extensions, each as its files. The `package.json` needs only a `name` and what is particular to it. */
  extensions?: Files[];
  /** Added to the editor's environment. */
  env?: Record<string, string>;
  /** A code-server version. */
  version?: string;
  /** An extensions folder that holds the package to test, in place of the one built from this checkout. */
  installed?: string;
}

export type Editor = Awaited<ReturnType<typeof openEditor>>;

/** The editors that are open, so that a failed test can show what they showed. */
export const openEditors = new Set<{ log(): string; screenshot(name: string): Promise<string> }>();

export async function openEditor(options: EditorOptions = {}) {
  const { folder, home = createPiHome(), installed = process.env["SUBAGENT_TEST_INSTALLED"]! } = options;
  const profile = createProfile(options.settings);
  const driver = await listenForDriver();
  cpSync(installed, profile.extensions, { recursive: true });
  for (const files of [driver.extension, ...(options.extensions ?? [])]) addExtension(profile, files);
  const open = Array.isArray(folder) ? workspaceFile(folder) : folder;
  const launched = await launch({ ...options, profile, open, env: { ...home.env, ...options.env } });
  const editor = {
    ...(await driveWorkbench(launched.page, driver.nextHost)),
    home,
    /** The extension's `globalStorageUri`. */
    storage: join(profile.userData, "User", "globalStorage", EXTENSION_ID),
    log: () => readLog(profile),
    /** A second window on the same workspace, with an extension host of its own. */
    newWindow: async () => driveWorkbench(await launched.newPage(), driver.nextHost),
    async close() {
      openEditors.delete(editor);
      driver.close();
      await launched.close();
    },
  };
  openEditors.add(editor);
  return editor;
}

function workspaceFile(folders: string[]): string {
  const name = "test.code-workspace";
  return join(tempDir({ [name]: { folders: folders.map((path) => ({ path })) } }), name);
}

function addExtension({ extensions }: Profile, files: Files): void {
  const manifest = {
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.109.0" },
    extensionKind: ["workspace"],
    capabilities: { untrustedWorkspaces: { supported: true } },
    ...(files["package.json"] as { name: string }),
  };
  const id = `${manifest.publisher}.${manifest.name}`;
  writeFiles(join(extensions, id), { ...files, "package.json": manifest });
  listExtension(extensions, id, manifest.version);
}
