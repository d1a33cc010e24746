import { setTimeout as sleep } from "node:timers/promises";
import type { RunContext } from "../dispatch/ports.ts";
import { repositoryRoot } from "../git/git.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { realTarget } from "../system/files.ts";
import { Turns } from "../system/turns.ts";
import type { Journal } from "./journal.ts";
import { Recorder } from "./recorder.ts";
import { Scratch } from "./scratch.ts";

/** How long an edit waits for another run's edit of the same file. Two runs may each hold what the other wants. */
const TURN_MS = 3000;

/** This window's recorder: made when a run first writes, called in turn, and cleared away after the last such run. */
export class Recording {
  readonly #storage: string;
  readonly #journalOf: (dispatchId: string) => Promise<Journal>;
  #active: { scratch: Scratch; recorder: Recorder } | undefined;
  /** The runs that have written, with the working tree of each that has run a command. */
  readonly #runs = new Map<string, Promise<string | undefined> | undefined>();
  readonly #turns = new Turns();

  constructor(storage: string, journalOf: (dispatchId: string) => Promise<Journal>) {
    this.#storage = storage;
    this.#journalOf = journalOf;
  }

  get isBusy(): boolean {
    return this.#runs.size > 0;
  }

  async begin({ dispatch, run }: RunContext, callId: string, file: string | undefined): Promise<void> {
    const lookup = this.#runs.get(run.id) ?? (file === undefined ? realRepositoryRoot(run.cwd) : undefined);
    this.#runs.set(run.id, lookup);
    const root = file === undefined ? await lookup : undefined;
    if (file === undefined && root === undefined) {
      // The command may be `git init`.
      this.#runs.set(run.id, undefined);
      const journal = await this.#journalOf(dispatch.id);
      return journal.note(run.id, "This folder is not in a git repository, so shell changes are not recorded.");
    }
    const place = root === undefined ? undefined : { root, cwd: await realTarget(run.cwd) };
    const deadline = Date.now() + TURN_MS;
    const attempt = async (): Promise<boolean> => {
      const { recorder } = this.#start();
      const taken = file !== undefined && recorder.calls.some((open) => open.file === file && open.runId !== run.id);
      if (taken && Date.now() < deadline) return false;
      await recorder.begin({ dispatchId: dispatch.id, runId: run.id, callId, at: Date.now(), file, roots: [] }, place);
      return true;
    };
    try {
      while (!(await this.#turns.take(attempt))) await sleep(10);
    } catch (error) {
      throw new SubagentError("unavailable", `Nothing was done, since it could not be undone: ${messageOf(error)}`);
    }
  }

  end(runId: string, callId: string): Promise<void> {
    return this.#turns.take(async () => this.#active?.recorder.end(runId, callId));
  }

  /** After a run's process has ended. */
  release(runId: string): Promise<void> {
    return this.#turns.take(async () => {
      this.#runs.delete(runId);
      if (this.isBusy) return;
      const scratch = this.#active?.scratch;
      this.#active = undefined;
      await scratch?.remove();
    });
  }

  beforeUserWrite(files: readonly string[]): Promise<void> {
    return this.#turns.take(async () => this.#active?.recorder.beforeUserWrite(await realFiles(files)));
  }

  afterUserWrite(files: readonly string[]): Promise<void> {
    return this.#turns.take(async () => this.#active?.recorder.afterUserWrite(await realFiles(files)));
  }

  /** Runs work on the user's behalf, alone, so that no open command is blamed for it. `files` are real paths. */
  asUser<T>(files: readonly string[], work: () => Promise<T>): Promise<T> {
    return this.#turns.take(async () => {
      await this.#active?.recorder.beforeUserWrite(files);
      try {
        return await work();
      } finally {
        await this.#active?.recorder.afterUserWrite(files);
      }
    });
  }

  /** Records what the open calls of killed windows did. */
  async recover(): Promise<void> {
    for await (const { scratch, pending, aliveAt } of Scratch.orphans(this.#storage)) {
      await new Recorder(scratch, this.#journalOf, pending).recover(aliveAt);
      await scratch.remove();
    }
  }

  #start(): { scratch: Scratch; recorder: Recorder } {
    if (this.#active) return this.#active;
    const scratch = new Scratch(this.#storage);
    return (this.#active = { scratch, recorder: new Recorder(scratch, this.#journalOf) });
  }
}

function realFiles(files: readonly string[]): Promise<string[]> {
  return Promise.all(files.map((file) => realTarget(file)));
}

export async function realRepositoryRoot(cwd: string): Promise<string | undefined> {
  const root = await repositoryRoot(cwd);
  return root && realTarget(root);
}
