import * as vscode from "vscode";
import type { RunHooks } from "../../dispatch/ports.ts";
import type { FindingsAction } from "../../protocol/findings.ts";
import { findRun } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import { showInPanel, withCures } from "../commands/launch.ts";
import { registerCommands } from "../commands/register.ts";
import type { Links, Services } from "../services.ts";
import { createActions } from "./actions.ts";
import { Board } from "./board.ts";
import { chooseScope } from "./choose-scope.ts";
import { registerFindingCommands } from "./commands.ts";
import { createHooks } from "./hooks.ts";
import { createLinks } from "./links.ts";
import { Reports } from "./reports.ts";
import { createReviewChanges, type ReviewChanges } from "./review-changes.ts";

export interface Review {
  links: Links;
  hooks: RunHooks;
  onAction(action: FindingsAction): Promise<void>;
  onOpen(dispatch: DispatchState): Promise<void>;
  reviewChanges: ReviewChanges;
}

export function registerReview(services: Services): Review {
  const { context, store } = services;
  const reports = new Reports(services);
  const board = new Board(services, reports);
  const actions = createActions(services, board);
  const reviewChanges = createReviewChanges(services, board, reports);

  registerFindingCommands(services, board, actions);
  registerCommands(services, {
    async reviewChanges(sourceControl?: { rootUri?: vscode.Uri }) {
      const scope = await chooseScope(services, sourceControl?.rootUri?.fsPath);
      return scope && withCures(services, () => reviewChanges(scope, { onStart: showInPanel }));
    },
  });

  const prepared = new Set<string>();
  const loading = setTimeout(() => void board.load(), 0);
  context.subscriptions.push(
    board,
    { dispose: () => clearTimeout(loading) },
    store.onForget(() => void board.sync()),
    vscode.window.onDidChangeWindowState(({ focused }) => focused && void board.sync()),
    // The model's first word, not the run's start, so that listing files does not delay the request.
    store.subscribe((event, dispatch) => {
      if (event.type === "ended") prepared.delete(event.runId);
      if ((event.type !== "delta" && event.type !== "tool-call") || prepared.has(event.runId)) return;
      prepared.add(event.runId);
      board.watch();
      const run = findRun(dispatch, event.runId);
      if (run) reports.prepare(run);
    }),
  );

  return {
    links: createLinks(reports),
    hooks: createHooks(services, board, reports),
    reviewChanges,
    onAction: ({ verb, ids }) => actions[verb](ids.flatMap((id) => board.book.get(id) ?? [])),
    async onOpen({ id, runs }) {
      await board.load();
      for (const run of runs) if (run.phase === "ended") await board.publish(id, run.id);
    },
  };
}
