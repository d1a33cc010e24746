import * as z from "zod/mini";
import { messageOf } from "./errors.ts";
import { type ModelStream, replyPartSchema } from "./models.ts";

export type Methods = Record<string, { params: z.ZodMiniType; result: z.ZodMiniType }>;
export type Handlers<M extends Methods> = {
  [K in keyof M]: (
    params: z.infer<M[K]["params"]>,
    stream: ModelStream,
  ) => z.infer<M[K]["result"]> | Promise<z.infer<M[K]["result"]>>;
};

const frameSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("call"), id: z.number(), method: z.string(), params: z.optional(z.unknown()) }),
  z.object({ kind: z.literal("cancel"), id: z.number() }),
  z.object({ kind: z.literal("part"), id: z.number(), part: replyPartSchema }),
  z.object({ kind: z.literal("result"), id: z.number(), result: z.optional(z.unknown()) }),
  z.object({ kind: z.literal("error"), id: z.number(), message: z.string() }),
]);
type Frame = z.infer<typeof frameSchema>;

interface Pending extends PromiseWithResolvers<unknown> {
  onPart?: ModelStream["onPart"];
}

/** One end of the calls between host and bridge. Each call is answered, since pi's own acknowledgement proves nothing. */
export class Peer<Theirs extends Methods, Ours extends Methods> {
  handlers: Partial<Handlers<Ours>> = {};
  readonly #theirs: Theirs;
  readonly #ours: Ours;
  readonly #write: (frame: string) => void;
  readonly #pending = new Map<number, Pending>();
  readonly #serving = new Map<number, AbortController>();
  #nextId = 0;
  #closed: Error | undefined;

  constructor(theirs: Theirs, ours: Ours, write: (frame: string) => void) {
    this.#theirs = theirs;
    this.#ours = ours;
    this.#write = write;
  }

  /** The signal asks the other end to stop; the call still ends with that end's answer. */
  async call<K extends keyof Theirs & string>(
    method: K,
    params: z.infer<Theirs[K]["params"]>,
    { signal, onPart }: Partial<ModelStream> = {},
  ): Promise<z.infer<Theirs[K]["result"]>> {
    if (this.#closed) throw this.#closed;
    signal?.throwIfAborted();
    const id = this.#nextId++;
    const pending = { ...Promise.withResolvers<unknown>(), onPart };
    const cancel = (): void => this.#send({ kind: "cancel", id });
    this.#pending.set(id, pending);
    signal?.addEventListener("abort", cancel);
    try {
      this.#send({ kind: "call", id, method, params });
      return this.#theirs[method]?.result.parse(await pending.promise) as z.infer<Theirs[K]["result"]>;
    } finally {
      this.#pending.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  }

  receive(text: string): void {
    const frame = frameSchema.parse(JSON.parse(text));
    switch (frame.kind) {
      case "call":
        return void this.#serve(frame);
      case "cancel":
        return this.#serving.get(frame.id)?.abort();
      case "part":
        return this.#pending.get(frame.id)?.onPart?.(frame.part);
      case "result":
        return this.#pending.get(frame.id)?.resolve(frame.result);
      case "error":
        return this.#pending.get(frame.id)?.reject(new Error(frame.message));
    }
  }

  /** Fails every call, now and later, and aborts what is being served. */
  close(reason: Error): void {
    this.#closed ??= reason;
    for (const pending of this.#pending.values()) pending.reject(reason);
    for (const controller of this.#serving.values()) controller.abort(reason);
  }

  async #serve({ id, method, params }: Extract<Frame, { kind: "call" }>): Promise<void> {
    const controller = new AbortController();
    this.#serving.set(id, controller);
    try {
      const handler = (this.handlers as Partial<Handlers<Methods>>)[method];
      if (!handler) throw new Error(`${method} is not available now`);
      const stream: ModelStream = {
        signal: controller.signal,
        onPart: (part) => this.#send({ kind: "part", id, part }),
      };
      this.#send({ kind: "result", id, result: await handler(this.#ours[method]?.params.parse(params), stream) });
    } catch (error) {
      this.#send({ kind: "error", id, message: messageOf(error) });
    } finally {
      this.#serving.delete(id);
    }
  }

  #send(frame: Frame): void {
    if (!this.#closed) this.#write(JSON.stringify(frame));
  }
}
