import * as z from "zod";
import { changesActionSchema } from "./changes.ts";
import { findingsActionSchema } from "./findings.ts";
import type { RunEvent } from "./run-events.ts";

/** A place in a run's transcript. The page names places and never files, so the host opens only what it found itself. */
const placeSchema = z.object({ runId: z.string(), item: z.int(), link: z.int().optional() });
export type Place = z.infer<typeof placeSchema>;

const runId = z.string();

const panelActionSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("cancel"), runId: runId.optional() }),
  z.object({ type: z.enum(["copy", "continue", "retry", "cure"]), runId }),
  z.object({ type: z.enum(["steer", "follow-up"]), runId, text: z.string() }),
  z.object({
    type: z.literal("answer"),
    runId,
    questionId: z.string(),
    answer: z.union([z.string(), z.boolean()]).optional(),
  }),
  /** Answers with the question's own text, which a text box would not give back byte for byte. */
  z.object({ type: z.literal("accept"), runId, questionId: z.string() }),
  /** Asks for the result of a tool call, which is not sent until the reader opens it. */
  z.object({ type: z.literal("expand"), runId, callId: z.string() }),
  z.object({ type: z.enum(["open", "preview", "open-whole"]), place: placeSchema }),
  z.object({
    type: z.literal("command"),
    command: z.enum([
      "runAgain",
      "copyMarkdown",
      "saveMarkdown",
      "openInPi",
      "deleteRun",
      "showTimeline",
      "sendToChat",
    ]),
    runId: runId.optional(),
  }),
  z.object({ type: z.literal("findings"), action: findingsActionSchema }),
  z.object({ type: z.literal("changes"), action: changesActionSchema }),
]);
export type PanelAction = z.infer<typeof panelActionSchema>;

export const pageMessageSchema = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["ready", "run-agent"]) }),
  /** Names the dispatch that the user was looking at, since the panel may have moved on meanwhile. */
  z.object({ type: z.literal("action"), dispatchId: z.string(), action: panelActionSchema }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;

/** `State` is the run layer's `DispatchState`. */
export type HostMessage<State> =
  /** `now` is the host's clock, which in a remote window is not the page's. */
  | { type: "snapshot"; dispatch: State | undefined; now: number }
  | { type: "events"; events: RunEvent[] }
  | { type: "reveal"; runId: string }
  | { type: "preview"; place: Place; title: string; code: string | undefined }
  /** A steer or follow-up was refused, and goes back in its box. */
  | { type: "unsent"; runId: string; text: string };
