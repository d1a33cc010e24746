import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import { messageOf } from "../../protocol/errors.ts";
import type { Link } from "../../protocol/links.ts";
import { findRun, isLive } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { formatPlace } from "../../run/tool-line.ts";
import type { Links, Services } from "../services.ts";
import { SafeMarkdown, shift, showable } from "./markdown.ts";
import type { Reply } from "./reply.ts";
import { type Passage, Script } from "./script.ts";
import { progressLine, statusLines, taskHeading, usageLine, workNotes } from "./wording.ts";

const TICK_MS = 50;
/** After this long without a word, an unfinished sentence is shown. */
const STALL_MS = 400;
const PROGRESS_MS = 500;
/** A reference leans on the heading or table above it, and the code quoted below it may correct its line. */
const CHARS_BEFORE = 8000;
const CHARS_AFTER = 400;
const MAX_CHOICES = 5;

export type NarratorParts = Pick<Services, "store" | "log" | "remedies"> & { links: Links };

/** Tells a dispatch in chat as it goes on. Resolves with its last state, once all is told or `signal` aborts. */
export async function narrate(
  parts: NarratorParts,
  initial: DispatchState,
  reply: Reply,
  signal: AbortSignal,
): Promise<DispatchState> {
  const script = new Script(initial);
  const offered = new Set<string>();
  let dispatch = initial;
  let choices = new Map<string, Link>();
  let progressAt = 0;
  /** Ends a pause early, so that the last words do not wait for the clock. */
  let ending = new AbortController();
  const subscription = parts.store.subscribe((event, state) => {
    if (state.id !== initial.id) return;
    dispatch = state;
    script.take(event, state);
    if (event.type === "ended") ending.abort();
  });

  async function pause(): Promise<void> {
    await sleep(TICK_MS, undefined, { signal: ending.signal }).catch(() => (ending = new AbortController()));
  }

  async function showProgress(): Promise<void> {
    const asking = dispatch.runs.find(({ questions }) => questions.some(({ id }) => !offered.has(id)));
    if (asking) reply.command("Answer in the Panel", "subagent.showRun", dispatch.id, asking.id);
    for (const { id } of asking?.questions ?? []) offered.add(id);
    if (asking || Date.now() - progressAt >= PROGRESS_MS) {
      progressAt = Date.now();
      reply.progress(progressLine(dispatch));
    }
    await pause();
  }

  /** The references that begin in a part of the text, counted from `from`. The text is read from `start`. */
  async function findLinks(runId: string, text: string, start: number, from: number, to: number): Promise<Link[]> {
    const run = findRun(dispatch, runId);
    try {
      const found = run ? await parts.links.find(text.slice(start, to + 2 * CHARS_AFTER), run) : [];
      return found.map((link) => shift(link, from - start)).filter((link) => link.start >= 0 && link.start < to - from);
    } catch (error) {
      parts.log.warn(`References could not be found: ${messageOf(error)}`);
      return [];
    }
  }

  function write(markdown: SafeMarkdown, text: string, links: readonly Link[]): void {
    const { plain = [], ambiguous = [] } = Object.groupBy(links, ({ files }) =>
      files.length > 1 ? "ambiguous" : "plain",
    );
    for (const link of ambiguous) choices.set(formatPlace({ ...link, path: basename(link.files[0] ?? "") }), link);
    for (const piece of markdown.write(text, plain)) {
      if (typeof piece === "string") reply.write(piece);
      else reply.anchor(piece);
    }
  }

  async function tell(passage: Passage): Promise<void> {
    const markdown = new SafeMarkdown();
    let shown = 0;
    /** Lines outside any fence, from which the text can be read without taking code for prose. */
    const proseLines: number[] = [];
    let heard = { length: 0, at: 0 };
    while (!signal.aborted) {
      const { text, whole } = passage;
      if (text.length > heard.length) heard = { length: text.length, at: Date.now() };
      const stalled = Date.now() - heard.at >= STALL_MS;
      let to = whole ? text.length : showable(text, shown, stalled);
      const start = proseLines.findLast((at) => at <= shown - CHARS_BEFORE) ?? 0;
      const links = to > shown ? await findLinks(passage.runId, text, start, shown, to) : [];
      const unsettled = links.find(({ line, end }) => line !== undefined && shown + end + CHARS_AFTER > text.length);
      if (unsettled && !whole && !stalled) to = Math.max(shown, text.lastIndexOf("\n", shown + unsettled.start) + 1);
      write(markdown, text.slice(shown, to), links);
      if (to > shown && !markdown.inFence) proseLines.push(text.lastIndexOf("\n", to - 1) + 1);
      shown = to;
      if (whole) break;
      if (!passage.whole) await pause();
    }
    reply.write(markdown.end());
  }

  async function close(run: RunState): Promise<void> {
    reply.paragraph(statusLines(dispatch, run));
    // An anchor has one target, so a name that several files have becomes a button that asks.
    for (const [place, link] of [...choices].slice(0, MAX_CHOICES))
      reply.button(`Open ${place}…`, () => parts.links.open(run.id, link));
    choices = new Map();
    const address = { dispatchId: dispatch.id, runId: run.id };
    const { status, cure } = run.outcome ?? {};
    if (cure) await reply.offer(parts, cure, () => vscode.commands.executeCommand("subagent.retry", address));
    if (status === "budget") reply.command("Continue", "subagent.continue", address);
    if (status === "failed") reply.command("Retry", "subagent.retry", address);
  }

  try {
    while (!signal.aborted) {
      const line = script.next;
      const run = line && findRun(dispatch, line.runId);
      if (!line && !isLive(dispatch)) break;
      if (!line || (line.kind === "closing" && run?.phase !== "ended")) {
        await showProgress();
        continue;
      }
      script.advance();
      if (!run) continue;
      if (line.kind === "passage") await tell(line);
      else if (line.kind === "closing") await close(run);
      else {
        const heading = taskHeading(dispatch, run);
        if (heading) reply.paragraph(heading);
      }
    }
    const coordinator = dispatch.runs.findLast(({ depth }) => depth === 0);
    if (coordinator?.outcome && coordinator.outcome.status !== "ok") await close(coordinator);
    for (const note of workNotes(dispatch)) reply.paragraph(note);
    reply.paragraph(usageLine(dispatch));
    reply.command("Show Run", "subagent.showRun", dispatch.id);
    return dispatch;
  } finally {
    subscription.dispose();
  }
}
