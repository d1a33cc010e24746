import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Link } from "../../protocol/links.ts";
import { plural } from "../../run/format.ts";
import { findRun, isLive } from "../../run/select.ts";
import type { DispatchState, RunState } from "../../run/state.ts";
import { formatPlace } from "../../run/tool-line.ts";
import type { Links, Services } from "../services.ts";
import { literal, SafeMarkdown, shift, showable } from "./markdown.ts";
import type { Reply } from "./reply.ts";
import { type Passage, Script } from "./script.ts";
import { progressLine, statusLines, taskHeading, usageLine } from "./wording.ts";

const TICK_MS = 50;
/** After this long without a word, an unfinished sentence is shown. */
const STALL_MS = 400;
const PROGRESS_MS = 500;
/** A reference may lean on the lines before it, as "line 42" does on a file's name. */
const CONTEXT_CHARS = 1000;
const MAX_CHOICES = 5;
const MAX_CHANGES = 20;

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

  async function findLinks(run: RunState, text: string, from: number, to: number): Promise<Link[]> {
    const start = text.lastIndexOf("\n", from - CONTEXT_CHARS) + 1;
    const window = Math.min(from, Math.max(start, from - 2 * CONTEXT_CHARS));
    const found = await parts.links
      .find(text.slice(window, to), run)
      .catch((error: Error) => parts.log.warn(error.message));
    const links = (found ?? []).map((link) => shift(link, from - window)).filter(({ start }) => start >= 0);
    for (const link of links.filter(({ files }) => files.length > 1)) {
      choices.set(formatPlace({ ...link, path: basename(link.files[0] ?? "") }), link);
    }
    return links.filter(({ files }) => files.length === 1);
  }

  async function tell(passage: Passage, run: RunState): Promise<void> {
    const markdown = new SafeMarkdown();
    let shown = 0;
    let heard = { length: 0, at: 0 };
    while (!signal.aborted) {
      const { text, whole } = passage;
      if (text.length > heard.length) heard = { length: text.length, at: Date.now() };
      const to = whole ? text.length : showable(text, shown, Date.now() - heard.at >= STALL_MS);
      if (to > shown) {
        const links = await findLinks(findRun(dispatch, run.id) ?? run, text, shown, to);
        for (const piece of markdown.write(text.slice(shown, to), links)) {
          if (typeof piece === "string") reply.write(piece);
          else reply.anchor(piece);
        }
        shown = to;
      }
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
      if (line.kind === "passage") await tell(line, run);
      else if (line.kind === "closing") await close(run);
      else {
        const heading = taskHeading(dispatch, run);
        if (heading) reply.paragraph(heading);
      }
    }
    const coordinator = dispatch.runs.findLast(({ depth }) => depth === 0);
    if (coordinator?.outcome && coordinator.outcome.status !== "ok") await close(coordinator);
    listChanges(dispatch, reply);
    reply.paragraph(usageLine(dispatch));
    reply.command("Show Run", "subagent.showRun", dispatch.id);
    return dispatch;
  } finally {
    subscription.dispose();
  }
}

function listChanges({ runs }: DispatchState, reply: Reply): void {
  const views = runs.flatMap(({ changes }) => changes ?? []);
  const paths = [...new Set(views.flatMap(({ files }) => files.map(({ path }) => path)))];
  const count = views.reduce((sum, { unlisted }) => sum + unlisted, paths.length);
  if (count === 0) return;
  const listed = paths.slice(0, MAX_CHANGES).map(literal).join(", ") + (count > MAX_CHANGES ? ", …" : "");
  const waiting = views.some(({ checkout }) => checkout === "waiting");
  const note = waiting ? " Work done in a checkout of its own waits for you to apply it in the panel." : "";
  reply.paragraph(`Changed ${plural(count, "file")}: ${listed}.${note}`);
}
