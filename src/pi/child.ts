import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn, setTimeout as delay } from "node:timers/promises";
import type { execa as Execa } from "execa";
import { bridgeMethods, CHANNEL, hostMethods, type Inventory, MARKER_VARIABLE } from "../protocol/bridge.ts";
import { messageOf, SubagentError } from "../protocol/errors.ts";
import { Peer } from "../protocol/peer.ts";
import type { Answer } from "../protocol/run-events.ts";
import { createRecordReader } from "./lines.ts";
import type { PiCommand } from "./locate.ts";
import { type PiEvent, readRecord } from "./records.ts";
import { readable, Stderr } from "./stderr.ts";
import { killTree, sweepStrays } from "./strays.ts";

/** Longer than the half minute that pi waits for a stale lock on its logins. */
const BOOT_MS = 60_000;
const BOOT_FAULT = `pi did not start within ${BOOT_MS / 1000} s. One of its extensions may hang, or its auth.json may be locked.`;
/** Longer than the bridge gives pi to shut down. */
const EXIT_MS = 3000;

export interface Launch {
  command: PiCommand;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  log(line: string): void;
}

/** One `pi --mode rpc` process with the bridge. It serves one run at most. */
export class PiChild {
  readonly bridge = new Peer(bridgeMethods, hostMethods, (frame) => {
    this.#write({ type: "prompt", message: `/${CHANNEL} ${frame}` });
  });
  /** Resolves, with the reason, once the process has gone. */
  readonly exited: Promise<SubagentError>;
  /** Rejects if pi does not boot. */
  readonly ready: Promise<{ session: string; inventory: Inventory }>;
  alive = true;
  readonly stderr = new Stderr();

  readonly #marker = randomUUID();
  readonly #process: ReturnType<typeof Execa>;
  #run: { id: string; listener: (event: PiEvent) => void } | undefined;
  #booted = false;
  #fault: string | undefined;
  #closing: Promise<void> | undefined;

  constructor(execa: typeof Execa, { command, args, cwd, env, log }: Launch) {
    this.#process = execa(command.file, [...command.args, "--mode", "rpc", ...args], {
      cwd,
      env: { ...env, ...command.env, [MARKER_VARIABLE]: this.#marker },
      extendEnv: false,
      buffer: false,
      reject: false,
      // When the host exits, pi must see the end of its input and clean up, which a signal prevents on Windows.
      cleanup: false,
    });
    const read = createRecordReader((line) => this.#receive(line));
    this.#process.stdout?.on("data", (chunk: Buffer) => {
      try {
        if (!this.#fault) read(chunk);
      } catch (error) {
        this.#kill(messageOf(error));
      }
    });
    this.#process.stderr?.setEncoding("utf8").on("data", (text: string) => {
      this.stderr.add(text);
      const shown = readable(text);
      if (shown) log(`pi: ${shown}`);
    });
    this.#process.stdin?.on("error", () => undefined);
    this.exited = this.#watchExit();
    this.ready = this.#boot();
  }

  attach(runId: string, listener: (event: PiEvent) => void): void {
    this.#run = { id: runId, listener };
  }

  answer(id: string, answer: Answer): void {
    const given = typeof answer === "boolean" ? { confirmed: answer } : { value: answer };
    this.#write({ type: "extension_ui_response", id, ...(answer === undefined ? { cancelled: true } : given) });
  }

  /** Ends the request or command in progress. The run then settles. */
  abort(): void {
    this.#write({ type: "abort" });
  }

  /** Resolves when the process and all that it started have gone. */
  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#run = undefined;
    this.#process.stdin?.end();
    // A booting pi does not read its input yet. On Windows the signal would be a kill, which leaves its locks behind.
    if (!this.#booted && process.platform !== "win32") this.#process.kill("SIGTERM");
    const timer = setTimeout(() => this.#kill("pi did not exit."), EXIT_MS);
    await this.exited;
    clearTimeout(timer);
    // After a clean exit, the bridge has done this.
    if (this.#process.exitCode !== 0) await sweepStrays(this.#marker);
    this.#process.stdout?.destroy();
    this.#process.stderr?.destroy();
  }

  async #boot(): Promise<{ session: string; inventory: Inventory }> {
    const greeted = Promise.withResolvers<{ session: string }>();
    this.bridge.handlers = { ready: greeted.resolve };
    void this.exited.then(greeted.reject);
    const timer = setTimeout(() => this.#kill(BOOT_FAULT), BOOT_MS);
    try {
      const { session } = await greeted.promise;
      const inventory = await this.bridge.call("inventory", { awaited: [] });
      this.#booted = true;
      return { session, inventory };
    } finally {
      clearTimeout(timer);
    }
  }

  async #watchExit(): Promise<SubagentError> {
    // The process's own promise also waits for grandchildren that hold its pipes.
    const exit = new Promise<string>((resolve) => {
      this.#process.once("exit", (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
      );
    });
    const drained = this.#process.then(({ shortMessage }) => `could not run: ${shortMessage}`);
    const how = await Promise.race([exit, drained]);
    this.alive = false;
    await Promise.race([drained, delay(100).then(() => nextTurn())]);
    const message = [this.#fault ?? `pi ${how}.`, this.stderr.summary].filter(Boolean).join("\n");
    const error = new SubagentError("unavailable", message, { kind: "show-log" });
    this.bridge.close(error);
    return error;
  }

  #kill(reason: string): void {
    this.#fault ??= reason;
    void killTree(this.#process);
  }

  #receive(line: string): void {
    for (const event of readRecord(line, this.#run?.id ?? "")) {
      if (event.type === "frame") this.bridge.receive(event.frame);
      else this.#run?.listener(event);
    }
  }

  #write(record: object): void {
    if (this.#process.stdin?.writable) this.#process.stdin.write(`${JSON.stringify(record)}\n`);
  }
}
