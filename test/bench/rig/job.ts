import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dispatch } from "../../../src/protocol/api.ts";
import type { ModelRequest } from "../../support/scripted-model.ts";

/** One agent file serves every contender. */
export const AGENT = "probe";
const INSTRUCTIONS = "You are the probe. Look into the task and report what you find.";
export const AGENT_FILES = {
  [`agents/${AGENT}.md`]: `---\nname: ${AGENT}\ndescription: Looks into a task.\ntools: read, grep, find, ls\n---\n${INSTRUCTIONS}\n`,
};

export const isFromAgent = (request: ModelRequest) => request.system.includes(INSTRUCTIONS);

export interface Job {
  shape: "single" | "chain" | "parallel";
  tasks: string[];
}

let jobs = 0;

export function createJob(shape: Job["shape"] = "single", count = 1): Job {
  jobs++;
  return { shape, tasks: Array.from({ length: count }, (_, index) => `Look into matter ${jobs}.${index}`) };
}

/** Our dispatch. pi's example takes the same. */
export function toDispatch({ shape, tasks }: Job): Dispatch {
  const steps = tasks.map((task, index) => ({
    agent: AGENT,
    task: shape === "chain" && index > 0 ? `${task} {previous}` : task,
  }));
  return shape === "single" ? steps[0]! : shape === "chain" ? { chain: steps } : { tasks: steps };
}

/** Milliseconds since the epoch. */
export interface Span {
  start: number;
  end: number;
}

export interface Contender {
  name: string;
  run(job: Job): Promise<Span>;
}

/** Waits until the processors are idle, so that no sample pays for the one before it. Gives up after three seconds. */
export async function settle(): Promise<void> {
  const busyMs = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  for (let attempt = 0; attempt < 12; attempt++) {
    const before = busyMs();
    await sleep(250);
    if (busyMs() - before <= 50) return;
  }
}

/** Samples the contenders in turn, so that a slow minute falls on all alike. The first round is not counted. */
export async function inRounds<C, T>(
  contenders: C[],
  rounds: number,
  sample: (contender: C) => Promise<T>,
): Promise<T[][]> {
  const samples = contenders.map((): T[] => []);
  for (let round = 0; round <= Number(process.env["SUBAGENT_BENCH_ROUNDS"] ?? rounds); round++) {
    for (const [index, contender] of contenders.entries()) {
      await settle();
      const value = await sample(contender);
      if (round > 0) samples[index]!.push(value);
    }
  }
  return samples;
}
