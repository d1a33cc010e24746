import { describe, expect, test } from "vitest";
import { median, record } from "../support/bench.ts";
import { type Contender, createJob, inRounds, isFromAgent, settle } from "./rig/job.ts";
import { type Bench, openBench, type Way } from "./rig/ours.ts";
import { EXAMPLE, PACKAGES, startPeer } from "./rig/peers.ts";

async function timeFirstRequest({ model, script }: Bench, contender: Contender | Way) {
  script(() => ({ chunks: ["Nothing ", "to report."], paceMs: 50 }));
  const span = await contender.run(createJob());
  const { at } = model.requests.find(isFromAgent)!;
  expect(span.start, `${contender.name} was timed`).toBeGreaterThanOrEqual("asked" in span ? span.asked - 1 : 0);
  return { handed: at - span.start, asked: "asked" in span ? at - span.asked : NaN };
}

const handed = (samples: { handed: number }[]) => samples.map((sample) => sample.handed);

describe.each([
  { kind: "plain", label: "", installed: [] },
  { kind: "packages", label: ", with pi packages", installed: PACKAGES },
])("first request, $kind", ({ label, installed }) => {
  const open = async () => openBench({ packages: await Promise.all(installed.map((peer) => peer.install())) });

  test("spare ready", async () => {
    const bench = await open();
    const peers = await Promise.all([EXAMPLE, ...PACKAGES].map((peer) => startPeer(peer, bench.peerOptions)));
    const ways = Object.values(bench.ways);
    const samples = await inRounds([...peers, ...ways], 20, (contender) => timeFirstRequest(bench, contender));

    const medians = peers.map(({ name }, index) => record(`First request${label}: ${name}`, handed(samples[index]!)));
    const fastest = Math.min(...medians);
    const limits = { must: Math.min(medians[0]! / 20, fastest * 1.25), aim: fastest / 2 };
    for (const [index, way] of ways.entries()) {
      const ours = samples[peers.length + index]!;
      record(`First request${label}: ours, spare ready, ${way.name}`, handed(ours), limits);
      const asked = ours.map((sample) => sample.asked);
      if (way !== bench.ways.api) record(`First request${label}: the same, with the editor's own time`, asked);
    }
  });

  test("no spare", async () => {
    const bench = await open();
    const { api } = bench.ways;
    const example = await startPeer(EXAMPLE, bench.peerOptions);
    const expired: Contender = { name: "spare gone", run: (job) => bench.dropSpares().then(() => api.run(job)) };
    const reloaded: Contender = {
      name: "first run of a window",
      async run(job) {
        await bench.editor.reload();
        await bench.editor.evaluate(({ api }) => api());
        await settle();
        return api.run(job);
      },
    };
    const ours = [expired, reloaded];
    const [theirs, ...samples] = await inRounds([example, ...ours], 10, (each) => timeFirstRequest(bench, each));

    record(`First request${label}: ${example.name}, again`, handed(theirs!));
    const limits = { must: median(handed(theirs!)) * 1.15, aim: median(handed(theirs!)) };
    for (const [index, { name }] of ours.entries()) {
      record(`First request${label}: ours, no spare, ${name}`, handed(samples[index]!), limits);
    }
  });
});
