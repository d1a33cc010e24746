import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { messageOf, SubagentError } from "../../protocol/errors.ts";
import type { DispatchState } from "../../run/state.ts";
import { registerCommands } from "../commands/register.ts";
import type { Records } from "../ledger/index.ts";
import { withSignal } from "../lm/cancellation.ts";
import type { Editor } from "../lm/editor-port.ts";
import { fillEmptyPicker } from "../lm/empty-picker.ts";
import { DEFAULT_ID, OPEN_CHAT, PI_VENDOR } from "../lm/names.ts";
import { registerPiProvider } from "../lm/pi-provider.ts";
import { promptPicker } from "../lm/picker-prompt.ts";
import { registerRunTool } from "../lm/run-tool.ts";
import type { Review } from "../review/index.ts";
import type { Services } from "../services.ts";
import type { StatusBar } from "../status/index.ts";
import { createCommands } from "./commands.ts";
import { literal } from "./markdown.ts";
import { narrate } from "./narrator.ts";
import { hasAttachments } from "./references.ts";
import { Reply } from "./reply.ts";
import { describeUsage, isCommand, readCommand } from "./usage.ts";
import { type FollowUp, followUps } from "./wording.ts";

const FIRST_REQUEST_MS = 30;

export interface ChatParts {
  editor: Editor;
  review: Review;
  history: Records;
  status: StatusBar;
}

/** The `@subagent` participant, the `run_subagents` tool and the model vendor `pi`. */
export function registerChat(services: Services, { editor, review, history, status }: ChatParts): void {
  const { context, store, log } = services;
  const commands = createCommands({ ...services, review, history });
  const narratorParts = { ...services, links: review.links };

  const announceModels = registerPiProvider(services, history.recordModelCall);
  const onPicked = promptPicker(context, announceModels);
  const fillPicker = fillEmptyPicker(services);

  /** Opens the chat with this text, and sends it unless it is a `draft`. */
  async function openChat(text: string, draft = false): Promise<void> {
    // A chat that has never been open gets its model only as the list changes.
    await vscode.commands.executeCommand(OPEN_CHAT);
    announceModels();
    await vscode.lm.selectChatModels({ vendor: PI_VENDOR });
    await fillPicker();
    await vscode.commands.executeCommand(OPEN_CHAT, { query: `@subagent ${text}`, isPartialQuery: draft });
  }

  /** A `pi` model goes straight to pi, and pi's default needs no name. */
  async function callerModel(model: vscode.LanguageModelChat): Promise<string | undefined> {
    if (model.vendor !== PI_VENDOR) return editor.nameOf(model);
    return model.id === DEFAULT_ID ? undefined : model.id;
  }

  async function explain(error: unknown, request: vscode.ChatRequest, reply: Reply): Promise<void> {
    const known = error instanceof SubagentError;
    if (!known) log.error(error instanceof Error ? error : messageOf(error));
    reply.paragraph(messageOf(error).split("\n").map(literal).join("  \n"));
    const { command = "", prompt, references } = request;
    const cure = known ? error.cure : { kind: "show-log" as const };
    // Attachments cannot be sent again, so then the user is left to add them.
    const askAgain = (): Promise<void> =>
      openChat(command ? `/${command} ${prompt}` : prompt, hasAttachments(references));
    if (cure) await reply.offer(services, cure, askAgain);
    else if (known && error.code === "invalid" && isCommand(command)) reply.paragraph(describeUsage(command));
  }

  async function answer(
    request: vscode.ChatRequest,
    chatContext: vscode.ChatContext,
    reply: Reply,
    signal: AbortSignal,
  ): Promise<vscode.ChatResult> {
    onPicked({ isPi: request.model.vendor === PI_VENDOR });
    let told: Promise<DispatchState> | undefined;
    const show = (dispatch: DispatchState): void => void (told = narrate(narratorParts, dispatch, reply, signal));
    function onStart(dispatchId: string): void {
      status.claim(dispatchId);
      const started = store.get(dispatchId);
      if (!started) return;
      // Drawing the reply would take the processor from the run's first request.
      told = delay(FIRST_REQUEST_MS).then(() =>
        narrate(narratorParts, store.get(dispatchId) ?? started, reply, signal),
      );
    }

    try {
      const { command, prompt } = readCommand(request.command, request.prompt);
      const options = { signal, onStart, callerModel: await callerModel(request.model) };
      const exchange = { prompt, references: request.references, context: chatContext, reply, options, show };
      await commands[command ?? "plainWords"](exchange);
    } catch (error) {
      await told;
      if (!signal.aborted) await explain(error, request, reply);
    }
    const dispatch = await told;
    return { metadata: { followUps: dispatch ? followUps(dispatch) : [] } };
  }

  const participant = vscode.chat.createChatParticipant("subagent.chat", (request, chatContext, stream, token) =>
    withSignal(token, (signal) => answer(request, chatContext, new Reply(stream), signal)),
  );
  participant.iconPath = vscode.Uri.joinPath(context.extensionUri, "media", "icon.png");
  participant.followupProvider = { provideFollowups: ({ metadata }) => metadata?.followUps as FollowUp[] | undefined };
  context.subscriptions.push(participant);

  registerCommands(services, {
    sendToChat: ({ dispatchId = "" }: { dispatchId?: string } = {}) => openChat(`/show ${dispatchId}`),
    pressChatButton: (press: unknown) => typeof press === "function" && (press as () => unknown)(),
  });
  registerRunTool(services, status.claim);
}
