import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import { now } from "../support/scripted-model.ts";
import { until } from "../support/until.ts";
import { createJob, inRounds, settle, toDispatch } from "./rig/job.ts";
import { type Bench, openBench } from "./rig/ours.ts";

const STREAMS = 8;
const TOKENS = 1000;
const TOKEN_MS = 5;

interface Watch {
  /** For each stream, the number of the last token on the page at each frame. */
  frames: { stream: number; token: number; at: number }[];
  longestBlock: number;
}

/** Runs in the panel. A message posted from a frame's callback arrives once that frame has been laid out and painted. */
function watchPanel() {
  const watch: Watch = { frames: [], longestBlock: 0 };
  const latest = new Map<number, number>();
  const afterPaint = new MessageChannel();
  afterPaint.port1.onmessage = ({ data }) => {
    const at = performance.timeOrigin + performance.now();
    for (const [stream, token] of data) watch.frames.push({ stream, token, at });
  };
  const onFrame = () => {
    afterPaint.port2.postMessage([...latest]);
    latest.clear();
  };
  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) {
      for (const node of type === "characterData" ? [target] : addedNodes) {
        const [, stream, token] = /.*s(\d)t(\d+)/s.exec(node.textContent?.slice(-40) ?? "") ?? [];
        if (!token) continue;
        if (latest.size === 0) requestAnimationFrame(onFrame);
        latest.set(Number(stream), Math.max(Number(token), latest.get(Number(stream)) ?? 0));
      }
    }
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
  let last = performance.now();
  const timer = setInterval(() => {
    watch.longestBlock = Math.max(watch.longestBlock, performance.now() - last);
    last = performance.now();
  }, 4);
  return () => {
    observer.disconnect();
    clearInterval(timer);
    return watch;
  };
}

async function streamEight({ editor, model, script }: Bench) {
  const sentAt = Array.from({ length: STREAMS }, (): number[] => []);
  const go = Promise.withResolvers<void>();
  function* tokens(stream: number) {
    yield go.promise;
    for (let token = 0; token < TOKENS; token++) {
      sentAt[stream]!.push(now());
      const word = `s${stream}t${token}`;
      yield token % 50 === 0 ? `\n\n- ${word}` : token % 10 === 0 ? ` \`${word}\`` : ` ${word}`;
    }
  }
  script(({ index }) => ({ chunks: tokens(index), paceMs: TOKEN_MS }));
  const running = editor.execute("subagent.run", toDispatch(createJob("parallel", STREAMS)));
  await until(() => model.requests.length === STREAMS, "every stream to open");
  const panel = await editor.webview(".card");
  await settle();

  const stopWatching = await panel.evaluateHandle(watchPanel);
  await editor.evaluate(({ require, state }) => {
    state["delay"] = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 1 });
    state["delay"].enable();
  });
  go.resolve();
  await running;
  await settle();
  const hostBlock = await editor.evaluate(({ state }) => (state["delay"].disable(), state["delay"].max / 1e6));
  const { frames, longestBlock } = await stopWatching.evaluate((stop) => stop());

  const latencies = sentAt.flatMap((times, stream) => {
    const own = frames.filter((frame) => frame.stream === stream);
    return times.map((at, token) => (own.find((frame) => frame.token >= token)?.at ?? Infinity) - at);
  });
  expect(latencies.filter((ms) => ms === Infinity).length, "tokens that were never shown").toBe(0);
  return { latencies, hostBlock, panelBlock: longestBlock };
}

test("token to paint, and the longest block", async () => {
  const bench = await openBench({ settings: { "subagent.maxConcurrency": STREAMS } });
  const [rounds = []] = await inRounds([bench], 5, streamEight);
  const block = { must: 50, aim: 16 };
  record(
    "Token to paint, eight streams",
    rounds.flatMap(({ latencies }) => latencies),
    { must: 100, aim: 50, judge: "p95" },
  );
  record(
    "Longest block of the host in a round",
    rounds.map(({ hostBlock }) => hostBlock),
    block,
  );
  record(
    "Longest block of the panel in a round",
    rounds.map(({ panelBlock }) => panelBlock),
    block,
  );
});
