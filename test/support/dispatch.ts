// The real dispatcher, catalog and pi, without the editor. Only the model and the user's answers are scripted.
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { DIST, ROOT } from "../../scripts/paths.ts";
import { createCatalog } from "../../src/agents/catalog.ts";
import { createDispatcher } from "../../src/dispatch/dispatcher.ts";
import type { ApprovalRequest, Consent, HostTool, Ports, RunHooks } from "../../src/dispatch/ports.ts";
import { gitTool } from "../../src/git/tool.ts";
import { createPi } from "../../src/pi/runtime.ts";
import type { Settings } from "../../src/policy/settings.ts";
import type { RunEvent } from "../../src/protocol/run-events.ts";
import { RunStore } from "../../src/run/store.ts";
import { type Files, tempDir } from "./files.ts";
import { createPiHome, type PiHomeOptions } from "./pi-home.ts";
import { type Script, startScriptedModel } from "./scripted-model.ts";
import { until } from "./until.ts";

export interface RigOptions {
  script?: Script;
  /** The workspace folder, or files for a new one. */
  folder?: string | Files;
  /** pi's agent directory: user agents go in `files`, as `agents/a.md`. */
  home?: PiHomeOptions;
  loggedIn?: boolean;
  settings?: Partial<Settings>;
  env?: Record<string, string>;
  extraPath?: string[];
  storage?: string;
  idleMs?: number;
  consent?: Partial<Consent>;
  ports?: Partial<Ports>;
}

/** An agent file. */
export const agent = (keys = "tools: read", prompt = "Do the task.") =>
  `---\ndescription: d\n${keys}\n---\n${prompt}\n`;

/** Closed when the test ends. Push to `hooks` and `hostTools`, and change `settings`, at any time. */
export async function createRig(options: RigOptions = {}) {
  const model = await startScriptedModel(options.script);
  const home = createPiHome(options.loggedIn === false ? undefined : model, options.home);
  const folder = typeof options.folder === "string" ? options.folder : tempDir(options.folder);
  const storage = options.storage ?? tempDir();
  const settings: Settings = {
    piPath: process.env["SUBAGENT_TEST_PI"],
    confirmProjectAgents: "ask",
    allowModelCreatedDefinitions: true,
    allowUserScopeCreation: false,
    maxDepth: 2,
    defaultMaxTurns: 50,
    defaultTimeoutMs: 600_000,
    maxConcurrency: 4,
    agentModels: {},
    saveBeforeRun: true,
    chatModels: [],
    piDefault: {},
    problems: [],
    ...options.settings,
  };
  const log: string[] = [];
  const pi = createPi({
    dist: DIST,
    storage,
    env: { ...home.env, ...options.env },
    extraPath: options.extraPath ?? [],
    piPath: () => settings.piPath,
    lookahead: () => settings.maxConcurrency,
    idleMs: options.idleMs,
    log: (line) => log.push(line),
  });
  const store = new RunStore();
  const events: RunEvent[] = [];
  store.subscribe((event) => events.push(event));
  const asked: ApprovalRequest[] = [];
  const hooks: RunHooks[] = [];
  const hostTools: HostTool[] = [gitTool];
  const consent: Consent = {
    isWorkspaceTrusted: () => true,
    isApproved: () => false,
    askApproval: async (request) => (asked.push(request), "run"),
    acceptsUncapped: async () => true,
    // The built-in agents list these, and only an editor has them.
    droppedTools: () => ["diagnostics", "symbols"],
    grantsProjectResources: () => false,
    ...options.consent,
  };
  const dispatcher = createDispatcher({
    store,
    storage,
    consent,
    catalog: createCatalog({ builtinDir: join(ROOT, "agents"), home: home.home, agentDir: home.agentDir }),
    spares: pi.spares,
    folders: () => [folder],
    settings: () => settings,
    hooks: () => hooks,
    hostTools: () => hostTools,
    editor: { models: async () => [], complete: () => Promise.reject(new Error("No editor.")), tool: () => undefined },
    load: async (id) => store.get(id),
    log: (line) => log.push(line),
    ...options.ports,
  });

  async function close() {
    await dispatcher.close();
    await pi.spares.close();
  }
  onTestFinished(() => close().then(() => model.close()));

  return {
    ...{
      dispatcher,
      model,
      home,
      folder,
      storage,
      settings,
      store,
      events,
      asked,
      hooks,
      hostTools,
      consent,
      pi,
      log,
      close,
    },
    /** The results of a dispatch. */
    run: async (request: unknown, more?: Parameters<typeof dispatcher.run>[1]) =>
      (await dispatcher.run(request, more)).results,
    /** The newest dispatch, as it is now. */
    latest: () => store.recent()[0]!,
    /** The first open question, once there is one. */
    question: () =>
      until(
        () =>
          store
            .live()
            .flatMap(({ runs }) =>
              runs.flatMap(({ id, questions }) => questions.map((question) => ({ runId: id, question }))),
            )[0],
        "a question",
      ),
  };
}
