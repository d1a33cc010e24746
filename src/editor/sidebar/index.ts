import * as vscode from "vscode";
import type { Definition, Listing } from "../../agents/definition.ts";
import type { Consent } from "../../dispatch/ports.ts";
import type { Pi } from "../../pi/runtime.ts";
import type { Source } from "../../protocol/api.ts";
import { SOURCE_LABELS } from "../commands/pickers.ts";
import { registerCommands } from "../commands/register.ts";
import { openAtLine } from "../documents.ts";
import type { Services } from "../services.ts";
import { workspaceFolders } from "../workspace.ts";
import { definitionRow } from "./definition-rows.ts";
import { createProvider, type Root } from "./provider.ts";
import { command, row, type Row } from "./rows.ts";
import { obstacleRows, setupRows, type SetupState } from "./setup-rows.ts";
import { watchDefinitions } from "./watch.ts";

const EXPANDED = vscode.TreeItemCollapsibleState.Expanded;
/** For what the editor's watchers miss: the target of a link, an excluded folder, the first moments of a window. */
const POLL_MS = 5000;

export function registerSidebar(services: Services, { pi, consent }: { pi: Pi; consent: Consent }): void {
  const { context, catalog, settings, models, approvals, dispatcher } = services;
  const projectTrust = new Map<string, boolean>();
  let located: SetupState["pi"];
  /** Counts the changes to what the user has approved or chosen. */
  let decisions = 0;
  const provider = createProvider(roots, (error) => services.log.error(error));
  const { refresh } = provider;
  const watcher = watchDefinitions(refresh);

  function group(source: Source, listing: Listing, folder?: { name: string; path: string }): Root {
    const circumstances = {
      settings: settings(folder?.path ?? workspaceFolders()[0]),
      known: models.remembered(),
      consent,
    };
    const id = `${source}:${folder?.path ?? ""}`;
    const rows = (all: Definition[]): Row[] => {
      const namesakes = Map.groupBy(all, ({ name }) => name);
      const own = all.filter((each) => each.source === source).toSorted((a, b) => a.name.localeCompare(b.name));
      return own.map((each) => ({
        ...definitionRow(each, namesakes.get(each.name) ?? [], circumstances),
        id: `${id}:${each.file}`,
      }));
    };
    const children = (): Row[] => {
      const listed = [...rows(listing.agents), ...rows(listing.workflows)];
      return listed.length > 0 ? listed : [row("New Agent…", "", "add", command("subagent.newAgent"))];
    };
    const content = [listing, circumstances.settings, circumstances.known, decisions];
    return {
      id,
      label: SOURCE_LABELS[source],
      description: folder?.name,
      collapsibleState: EXPANDED,
      children,
      content,
    };
  }

  async function roots(): Promise<Root[]> {
    const open = (vscode.workspace.workspaceFolders ?? []).map(({ name, uri }) => ({ name, path: uri.fsPath }));
    const folders = workspaceFolders();
    watcher.follow([...folders, undefined].flatMap((folder) => catalog.watchRoots(folder)));
    const projects = await Promise.all(
      open.map(async ({ name, path }) =>
        group("project", await catalog.list(path), { name: open.length > 1 ? name : "", path }),
      ),
    );
    const listing = await catalog.list(folders[0]);
    const state = {
      pi: located,
      projectTrust,
      consent,
      folders,
      settings: settings(folders[0]),
      known: models.remembered(),
    };
    const content = setupRows(state);
    const setup = { id: "setup", label: "Setup", collapsibleState: EXPANDED, children: () => content, content };
    return [...obstacleRows(state), ...projects, group("user", listing), group("builtin", listing), setup];
  }

  const view = vscode.window.createTreeView("subagent.agents", { canSelectMany: true, treeDataProvider: provider });

  function locate(): void {
    const found = (result: SetupState["pi"]): void => {
      located = result;
      refresh();
    };
    pi.locator.locate().then(found, found);
  }

  /** Looking at the view is a sign of intent. */
  function wake(): void {
    refresh();
    if (!view.visible || !vscode.workspace.isTrusted) return;
    dispatcher.warm();
    locate();
  }

  function refreshIfInSight(): void {
    if (view.visible && vscode.window.state.focused) refresh();
  }

  const polling = setInterval(refreshIfInSight, POLL_MS);
  context.subscriptions.push(
    { dispose: () => clearInterval(polling) },
    view,
    provider,
    watcher,
    view.onDidChangeVisibility(wake),
    vscode.workspace.onDidGrantWorkspaceTrust(wake),
    vscode.workspace.onDidChangeWorkspaceFolders(wake),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("subagent") && wake()),
    vscode.window.onDidChangeWindowState(refreshIfInSight),
    approvals.onDidChange(() => {
      decisions++;
      refresh();
    }),
    models.onDidChange(refresh),
    pi.spares.onBoot(({ projectTrusted }, { cwd, approve }) => {
      if (approve || projectTrust.get(cwd) === projectTrusted) return;
      projectTrust.set(cwd, projectTrusted);
      locate();
    }),
  );
  registerCommands(services, {
    refresh: wake,
    openDefinition: ({ definition }: Row) => definition && openAtLine(definition.file),
  });
}
