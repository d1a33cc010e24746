import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import * as vscode from "vscode";
import { piAgentDir } from "../../pi/paths.ts";
import { describePi } from "../../pi/locate.ts";
import type { Pi } from "../../pi/runtime.ts";
import { chooseModel, MODEL_ORIGINS, modelWish } from "../../policy/model.ts";
import { messageOf } from "../../protocol/errors.ts";
import { modelName } from "../../protocol/models.ts";
import { plural } from "../../run/format.ts";
import type { EditorPort } from "../../dispatch/ports.ts";
import type { Services } from "../services.ts";
import { checkTrusted } from "../trust/workspace.ts";
import { workspaceFolders } from "../workspace.ts";

/** Names and paths only: no key, token or address of a provider is read. */
export async function describeSetup(
  services: Services,
  { pi, editor }: { pi: Pi; editor: EditorPort },
): Promise<string> {
  const { catalog, settings, models, storage, context } = services;
  const folders = workspaceFolders();
  const current = settings(folders[0]);

  async function describeModels(): Promise<string[]> {
    const known = await models.refresh();
    const all = [...known.models, ...(await editor.models())];
    const wish = modelWish({ agent: { name: "" }, settings: current, savedDefault: known.savedDefault });
    const chosen = await attempt(async () => {
      const { model } = chooseModel("agents", wish, { ...known, models: all });
      return [`Default: ${modelName(model)}, from ${MODEL_ORIGINS[wish.origin]}`];
    });
    const providers = [...Map.groupBy(all, ({ provider }) => provider)];
    const login = all.length === 0 ? ['Run "Subagent: Log In to pi".'] : [];
    return [
      ...chosen,
      ...login,
      ...providers.map(([provider, own]) => `${provider}: ${own.map(({ id }) => id).join(", ")}`),
    ];
  }

  async function describeFolders(): Promise<string[]> {
    const roots = new Set((folders.length > 0 ? folders : [undefined]).flatMap((folder) => catalog.watchRoots(folder)));
    const { agents, workflows } = await catalog.list(folders[0]);
    const broken = [...agents, ...workflows].filter(({ runnable }) => !runnable);
    return [
      ...[...roots].filter((root) => existsSync(root)),
      `${plural(agents.length, "agent")} and ${plural(workflows.length, "workflow")} in all, built-in ones included`,
      ...broken.map(({ file }) => `Cannot run: ${file}`),
    ];
  }

  const sections: Record<string, () => Promise<string[]>> = {
    pi: async () => {
      checkTrusted();
      const command = await pi.locator.locate();
      const node =
        command.file === process.execPath ? `the editor's own, ${process.version}` : await findProgram(pi, "node");
      return [describePi(command), `Node: ${node ?? "none on PATH"}`, `Agent directory: ${piAgentDir()}`];
    },
    Models: describeModels,
    Programs: async () => [
      `ripgrep: ${(await findProgram(pi, "rg")) ?? "missing; pi downloads it when online"}`,
      `fd: ${(await findProgram(pi, "fd")) ?? (await findProgram(pi, "fdfind")) ?? "missing; pi downloads it when online, and ripgrep stands in"}`,
      `git: ${(await findProgram(pi, "git")) ?? "missing; reviews of changes, worktrees and the git tool need it"}`,
    ],
    "Folders read": describeFolders,
    Settings: async () => (current.problems.length > 0 ? current.problems : ["No problems."]),
    Storage: async () => [storage],
  };
  const lines = [
    `Subagents for pi ${(context.extension.packageJSON as { version: string }).version} in ${vscode.env.appName} ${vscode.version}`,
  ];
  for (const [title, describe] of Object.entries(sections))
    lines.push("", title, ...(await attempt(describe)).map((line) => `  ${line}`));
  return `${lines.join("\n")}\n`;
}

function attempt(describe: () => Promise<string[]>): Promise<string[]> {
  return describe().catch((error: unknown) => [`Problem: ${messageOf(error)}`]);
}

async function findProgram({ env }: Pi, name: string): Promise<string | undefined> {
  const { default: which } = await import("which");
  const path = [join(piAgentDir(), "bin"), env.PATH ?? env.Path].join(delimiter);
  return (await which(name, { path, nothrow: true })) ?? undefined;
}
