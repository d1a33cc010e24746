import { homedir } from "node:os";
import { createCatalog } from "./agents/catalog.ts";
import { createDispatcher } from "./dispatch/dispatcher.ts";
import type { HostTool, RunHooks } from "./dispatch/ports.ts";
import { createApi } from "./editor/api.ts";
import { registerAuthoring } from "./editor/authoring/index.ts";
import { registerChanges } from "./editor/changes/index.ts";
import { registerChat } from "./editor/chat/index.ts";
import { registerControlCommands } from "./editor/commands/control.ts";
import { createLaunch } from "./editor/commands/launch.ts";
import { registerStartCommands } from "./editor/commands/start.ts";
import { createCures } from "./editor/cures.ts";
import { registerLedger } from "./editor/ledger/index.ts";
import { createEditorPort } from "./editor/lm/editor-port.ts";
import { createModels } from "./editor/models/models.ts";
import { registerPanel } from "./editor/panel/index.ts";
import { preload } from "./editor/preload.ts";
import { registerReview } from "./editor/review/index.ts";
import type { Services } from "./editor/services.ts";
import { createSettingsReader } from "./editor/settings.ts";
import { registerSetup } from "./editor/setup/index.ts";
import { registerSidebar } from "./editor/sidebar/index.ts";
import { registerStatus } from "./editor/status/index.ts";
import { createConsent } from "./editor/trust/consent.ts";
import { createChoices } from "./editor/trust/decisions.ts";
import { createLog, ripgrepFolders, workspaceFolders, workspaceStorage } from "./editor/workspace.ts";
import { gitTool } from "./git/tool.ts";
import { piAgentDir } from "./pi/paths.ts";
import { createPi } from "./pi/runtime.ts";
import type { Api } from "./protocol/api.ts";
import { RunStore } from "./run/store.ts";

let shutDown: (() => Promise<void>) | undefined;

export function activate(context: Services["context"]): Api {
  const log = createLog(context);
  const logLine = (line: string): void => log.info(line);
  const storage = workspaceStorage(context);
  const agentDir = piAgentDir();
  const settings = createSettingsReader(agentDir);
  const catalog = createCatalog({ builtinDir: context.asAbsolutePath("agents"), home: homedir(), agentDir });
  const store = new RunStore();
  const choices = createChoices(context);
  const consent = createConsent(choices, settings);
  const editor = createEditorPort();
  context.subscriptions.push(editor);
  const pi = createPi({
    dist: context.asAbsolutePath("dist"),
    storage,
    env: process.env,
    extraPath: ripgrepFolders(),
    piPath: () => settings().piPath,
    lookahead: () => settings().maxConcurrency,
    log: logLine,
  });

  // The surfaces that fill these ports need the dispatcher themselves, so they are reached late.
  const dispatcher = createDispatcher({
    store,
    catalog,
    storage,
    settings,
    consent,
    editor,
    spares: pi.spares,
    folders: workspaceFolders,
    log: logLine,
    hooks: (): RunHooks[] => [changes.hooks, review.hooks],
    hostTools: (): HostTool[] => [gitTool, createSubagent, ...editor.tools],
    load: (id) => history.load(id),
  });
  const models = createModels({ context, spares: pi.spares, consent, editor });
  const cures = createCures({ log, catalog, settings, models, choices, editor });
  const launch = createLaunch({ dispatcher, ...cures });
  const { approvals } = choices;
  const services: Services = {
    context,
    log,
    storage,
    settings,
    catalog,
    store,
    dispatcher,
    approvals,
    models,
    launch,
    ...cures,
  };

  const history = registerLedger(services);
  const review = registerReview(services);
  const changes = registerChanges(services);
  const { createSubagent } = registerAuthoring(services, editor);
  const panel = registerPanel(services, { review, changes, history });
  const status = registerStatus(services, panel);
  registerChat(services, { editor, review, history, status });
  registerSidebar(services, { pi, consent });
  registerSetup(services, { pi, consent, choices, editor });
  registerStartCommands(services);
  registerControlCommands(services, history);
  preload(services);

  shutDown = async () => {
    await dispatcher.close();
    await Promise.all([history.close(), pi.spares.close()]);
  };
  return createApi(services, history);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
