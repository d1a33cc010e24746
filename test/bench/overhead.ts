import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import { createJob, inRounds } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";
import { EXAMPLE, PACKAGES, startPeer } from "./rig/peers.ts";

test.each([
  { name: "Three-step chain", shape: "chain", tasks: 3, atOnce: 1, replyMs: 1000, must: 10, aim: undefined },
  { name: "Eight tasks", shape: "parallel", tasks: 8, atOnce: 4, replyMs: 2000, must: 2, aim: 4 },
] as const)("overhead of $shape", async ({ name, shape, tasks, atOnce, replyMs, must, aim }) => {
  const bench = await openBench();
  const peers = await Promise.all([EXAMPLE, ...PACKAGES].map((peer) => startPeer(peer, bench.peerOptions)));

  const samples = await inRounds([...peers, bench.ways.api], 7, async (contender) => {
    const seen = { requests: 0, open: 0, most: 0 };
    bench.script(async () => {
      seen.requests++;
      seen.most = Math.max(seen.most, ++seen.open);
      await sleep(replyMs);
      seen.open--;
      return "Nothing to report.";
    });
    const { start, end } = await contender.run(createJob(shape, tasks));
    expect(seen.requests, `the requests of ${contender.name}`).toBe(tasks);
    expect(seen.most, `the requests at once of ${contender.name}`).toBeLessThanOrEqual(atOnce);
    return end - start - (tasks / atOnce) * replyMs;
  });

  const [example = NaN] = peers.map((peer, index) => record(`${name}, overhead: ${peer.name}`, samples[index]!));
  record(`${name}, overhead: ours`, samples.at(-1)!, { must: example / must, aim: aim && example / aim });
});
