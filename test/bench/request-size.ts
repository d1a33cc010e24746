import { expect, test } from "vitest";
import { record } from "../support/bench.ts";
import { type Contender, createJob, isFromAgent } from "./rig/job.ts";
import { openBench } from "./rig/ours.ts";
import { EXAMPLE, PACKAGES, startPeer } from "./rig/peers.ts";

test("size of the first request", async () => {
  const bench = await openBench();
  const peers = await Promise.all([EXAMPLE, ...PACKAGES].map((peer) => startPeer(peer, bench.peerOptions)));

  async function firstRequest(contender: Contender) {
    bench.script(() => "Nothing to report.");
    await contender.run(createJob());
    const request = bench.model.requests.find(isFromAgent)!;
    expect(request.tools, `the tools of ${contender.name}`).toEqual(
      expect.arrayContaining(["read", "grep", "find", "ls"]),
    );
    return request;
  }

  const sizes = [];
  for (const peer of peers)
    sizes.push(record(`Request size: ${peer.name}`, (await firstRequest(peer)).bytes, { unit: "B" }));
  const { api } = bench.ways;
  const ours = [await firstRequest(api), await firstRequest(api), await firstRequest(api)];
  record("Request size: ours", ours[0]!.bytes, { unit: "B", must: sizes[0]! * 0.8, aim: Math.min(...sizes) });

  const prefixes = new Set(ours.map(({ body }) => JSON.stringify([body.tools, body.messages.slice(0, -1)])));
  record("Distinct prefixes before the task, in three runs", prefixes.size, { unit: "", must: 1 });
});
