import { findRun } from "../../run/select.ts";
import { chosenOpen, shown } from "./page-state.ts";

const SLACK_PX = 24;
let following = false;

function isAtEnd(): boolean {
  return document.documentElement.scrollHeight - scrollY - innerHeight < SLACK_PX;
}

/** Keeps the end of the page in view as it grows, but only for a reader who is at the end. */
export function followGrowth(content: Element): void {
  let lastY = scrollY;
  addEventListener("scroll", () => {
    // The page may have grown again since we scrolled, so only a move upwards is the reader's.
    if (scrollY < lastY) following &&= document.documentElement.scrollHeight - scrollY - innerHeight < 2;
    else if (scrollY > lastY && isAtEnd()) following = true;
    lastY = scrollY;
  });
  addEventListener("wheel", ({ deltaY }) => (following &&= deltaY >= 0 || scrollY === 0), { passive: true });
  new ResizeObserver(() => {
    if (!following) return;
    scrollTo(0, document.documentElement.scrollHeight);
    lastY = scrollY;
  }).observe(content);
}

export function startAtTop(follow: boolean): void {
  scrollTo(0, 0);
  following = follow;
}

/** What the reader has just opened must not scroll away. */
export function holdStill(): void {
  following = false;
  requestAnimationFrame(() => (following = isAtEnd()));
}

export function revealRun(runId: string): void {
  const dispatch = shown.peek() ?? undefined;
  for (let run = findRun(dispatch, runId); run; run = run.parent && findRun(dispatch, run.parent.runId)) {
    chosenOpen(run.id).value = true;
  }
  following = false;
  requestAnimationFrame(() => {
    const card = document.getElementById(runId);
    const question = card?.querySelector(":scope > .question");
    (question ?? card)?.scrollIntoView({ block: "start" });
    if (!document.hasFocus()) return;
    (question ?? card)?.querySelector<HTMLElement>("textarea, button")?.focus({ preventScroll: true });
  });
}
