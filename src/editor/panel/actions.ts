import * as vscode from "vscode";
import type { ChangesAction } from "../../protocol/changes.ts";
import type { FindingsAction } from "../../protocol/findings.ts";
import type { HostMessage, PanelAction } from "../../protocol/panel.ts";
import { findRun } from "../../run/select.ts";
import type { DispatchState } from "../../run/state.ts";
import type { Links, Services } from "../services.ts";
import { openPlace, previewPlace } from "./places.ts";
import { openWholeText } from "./whole-text.ts";

/** A surface that draws a part of a card. */
interface Part<Action> {
  onAction(action: Action, dispatchId: string): unknown;
  onOpen(dispatch: DispatchState): unknown;
}

export interface Parts {
  review: Part<FindingsAction> & { links: Links };
  changes: Part<ChangesAction>;
}

export interface Page {
  post(message: HostMessage<DispatchState>): void;
  expand(runId: string, callId: string): void;
}

/** Does what the user asked for on the page. */
export async function perform(
  action: PanelAction,
  dispatch: DispatchState,
  page: Page,
  { dispatcher, applyCure, review, changes }: Pick<Services, "dispatcher" | "applyCure"> & Parts,
): Promise<unknown> {
  const dispatchId = dispatch.id;
  const run = "runId" in action && action.runId !== undefined ? findRun(dispatch, action.runId) : undefined;
  switch (action.type) {
    case "cancel":
      return dispatcher.cancel(dispatchId, action.runId);
    case "copy":
      return run && vscode.env.clipboard.writeText(run.output);
    case "continue":
      return dispatcher.resume(dispatchId, action.runId);
    case "retry":
      return dispatcher.retry(dispatchId, action.runId);
    case "cure":
      return run?.outcome?.cure && applyCure(run.outcome.cure);
    case "steer":
    case "follow-up": {
      const { type, runId, text } = action;
      try {
        return await (type === "steer" ? dispatcher.steer(runId, text) : dispatcher.resume(dispatchId, runId, text));
      } catch (error) {
        page.post({ type: "unsent", runId, text });
        throw error;
      }
    }
    case "answer":
      return dispatcher.answer(action.runId, action.questionId, action.answer);
    case "accept": {
      const question = run?.questions.find(({ id }) => id === action.questionId);
      return question && dispatcher.answer(action.runId, question.id, question.text ?? "");
    }
    case "expand":
      return page.expand(action.runId, action.callId);
    case "open":
      return openPlace(review.links, dispatch, action.place);
    case "preview": {
      // A hover is no occasion for an error message; a click on the same link gives one.
      const preview = await previewPlace(review.links, dispatch, action.place).catch(() => undefined);
      return preview && page.post({ type: "preview", place: action.place, ...preview });
    }
    case "open-whole":
      return openWholeText(dispatchId, action.place);
    case "command":
      return vscode.commands.executeCommand(`subagent.${action.command}`, { dispatchId, runId: action.runId });
    case "findings":
      return review.onAction(action.action, dispatchId);
    case "changes":
      return changes.onAction(action.action, dispatchId);
  }
}
