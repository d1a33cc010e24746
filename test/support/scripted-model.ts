// A model that says what a script tells it to, served in OpenAI's chat-completions format on loopback.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "./until.ts";

export interface ToolCall {
  name: string;
  args: unknown;
}

export type Chunk =
  | string
  | { thinking: string }
  | { toolCall: ToolCall }
  /** Written to the response as it is. */
  | { raw: string | Uint8Array }
  /** Holds the stream until it settles. */
  | Promise<unknown>;

export interface TokenUsage {
  /** Uncached input, as pi counts it. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** The parts are sent in this order: thinking, text, chunks, tool calls. */
export interface StreamedReply {
  thinking?: string;
  text?: string;
  chunks?: Iterable<Chunk> | AsyncIterable<Chunk>;
  toolCalls?: ToolCall[];
  /** Milliseconds from one chunk to the next. */
  paceMs?: number;
  /** By default 100 tokens in and 20 out. `null` sends no usage. */
  usage?: Partial<TokenUsage> | null;
  /** By default `tool_calls` or `stop`. */
  finish?: "stop" | "length" | "tool_calls" | "content_filter";
  /** In place of finish reason and usage: hang, break the connection, or end the response. */
  end?: "stall" | "drop" | "close";
}

export interface ErrorReply {
  status: number;
  message?: string;
  headers?: Record<string, string>;
}

export type Reply = string | StreamedReply | ErrorReply;
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ModelRequest {
  /** Position among all requests to this server, from 0. */
  index: number;
  /** Position in its own conversation, from 0: the number of assistant messages before it. */
  turn: number;
  /** Milliseconds since the epoch, with a fraction, when the headers arrived. */
  at: number;
  model: string;
  system: string;
  tools: string[];
  firstUser: string;
  lastUser: string;
  /** Text of the tool results since the last assistant message. */
  toolResults: string[];
  body: any;
  bytes: number;
  headers: IncomingMessage["headers"];
  /** Resolves when the response is over; true if it was cut short, by either side. */
  aborted: Promise<boolean>;
}

export interface ScriptedModel {
  /** The provider's `baseUrl`. */
  url: string;
  /** Replace it at any time. */
  script: Script;
  requests: ModelRequest[];
  /** The usage that was sent; `turns` counts the replies that carried some. */
  tally: TokenUsage & { turns: number };
  /** The first request, past or future, that matches. */
  waitForRequest(matches?: (request: ModelRequest) => boolean): Promise<ModelRequest>;
  /** Forgets the requests and the tally, and optionally takes a new script. */
  reset(script?: Script): void;
  close(): Promise<void>;
}

/** A clock that agrees between the processes of one machine. */
export const now = () => performance.timeOrigin + performance.now();

/** One reply for each turn of a conversation; the last one repeats. */
export const inTurns =
  (...replies: Reply[]): Script =>
  ({ turn }) =>
    replies[Math.min(turn, replies.length - 1)]!;

export const callTool = (name: string, args: unknown): StreamedReply => ({ toolCalls: [{ name, args }] });

const emptyTally = () => ({ turns: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });

export async function startScriptedModel(script: Script = () => "Done."): Promise<ScriptedModel> {
  const server = createServer({ noDelay: true }, (incoming, response) => {
    answer(model, incoming, response).catch((error) => {
      if (response.destroyed) return;
      // 400, because pi would retry a 500.
      if (!response.headersSent) sendError(response, { status: 400, message: `The script threw: ${error}` });
      else response.destroy();
      console.error("The model's script threw:", error);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const model: ScriptedModel = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    script,
    requests: [],
    tally: emptyTally(),
    waitForRequest: (matches = () => true) =>
      until(() => model.requests.find(matches), "a request to the model", 60_000),
    reset(next = model.script) {
      Object.assign(model, { script: next, requests: [], tally: emptyTally() });
    },
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, "close");
    },
  };
  return model;
}

async function answer(model: ScriptedModel, incoming: IncomingMessage, response: ServerResponse) {
  const at = now();
  const aborted = new Promise<boolean>((resolve) => response.once("close", () => resolve(!response.writableFinished)));
  const raw = await text(incoming);
  const request: ModelRequest = {
    ...describe(JSON.parse(raw)),
    index: model.requests.length,
    at,
    bytes: Buffer.byteLength(raw),
    headers: incoming.headers,
    aborted,
  };
  model.requests.push(request);
  const { tally } = model;
  const reply = await model.script(request);
  if (typeof reply === "object" && "status" in reply) return sendError(response, reply);
  const usage = await stream(response, request, typeof reply === "string" ? { text: reply } : reply);
  if (!usage) return;
  tally.turns++;
  for (const kind of ["input", "output", "cacheRead", "cacheWrite"] as const) tally[kind] += usage[kind];
}

function describe(body: any) {
  const messages: any[] = body.messages;
  const texts = (from: any[], ...roles: string[]): string[] =>
    from
      .filter(({ role }) => roles.includes(role))
      .map(({ content }) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : content));
  const users = texts(messages, "user");
  return {
    body,
    model: body.model,
    turn: messages.filter(({ role }) => role === "assistant").length,
    system: texts(messages, "system", "developer").join("\n"),
    tools: (body.tools ?? []).map((tool: any) => tool.function.name),
    firstUser: users[0] ?? "",
    lastUser: users.at(-1) ?? "",
    toolResults: texts(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1), "tool"),
  };
}

function sendError(response: ServerResponse, { status, message = `Scripted error ${status}`, headers }: ErrorReply) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(JSON.stringify({ error: { message } }));
}

/** Resolves to the usage that it sent, if any. */
async function stream(response: ServerResponse, request: ModelRequest, reply: StreamedReply) {
  const write = (data: string | Uint8Array) =>
    Promise.race([new Promise((resolve) => response.write(data, resolve)), request.aborted]);
  const event = (fields: object) =>
    `data: ${JSON.stringify({ id: `reply-${request.index}`, object: "chat.completion.chunk", model: request.model, ...fields })}\n\n`;
  const delta = (fields: object, finish_reason: string | null = null) =>
    event({ choices: [{ index: 0, delta: fields, finish_reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  await write(delta({ role: "assistant" }));
  let calls = 0;
  let due = now();
  for await (const chunk of chunksOf(reply)) {
    if (response.destroyed) return undefined;
    if (chunk === undefined) due = now();
    else if (typeof chunk === "string") await write(delta({ content: chunk }));
    else if ("thinking" in chunk) await write(delta({ reasoning_content: chunk.thinking }));
    else if ("raw" in chunk) await write(chunk.raw);
    else {
      const { name, args } = chunk.toolCall;
      const id = `call_${request.index}_${calls}`;
      const call = { index: calls++, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
      await write(delta({ tool_calls: [call] }));
    }
    due += reply.paceMs ?? 0;
    const early = due - now();
    if (early > 0) await sleep(early);
  }

  if (reply.end === "drop") response.destroy();
  if (reply.end === "close") response.end();
  if (reply.end || response.destroyed) return undefined;
  const usage =
    reply.usage === null ? undefined : { input: 100, output: 20, cacheRead: 0, cacheWrite: 0, ...reply.usage };
  const finish = delta({}, reply.finish ?? (calls > 0 ? "tool_calls" : "stop"));
  response.end(`${finish}${usage ? event({ choices: [], usage: toWire(usage) }) : ""}data: [DONE]\n\n`);
  return usage;
}

/** Yields `undefined` where the stream was held. */
async function* chunksOf({ thinking, text: content, chunks = [], toolCalls = [] }: StreamedReply) {
  if (thinking) yield { thinking };
  if (content) yield content;
  if (Symbol.asyncIterator in chunks) yield* chunks as AsyncIterable<Exclude<Chunk, Promise<unknown>>>;
  else for (const chunk of chunks) yield chunk instanceof Promise ? chunk.then(() => undefined) : chunk;
  for (const toolCall of toolCalls) yield { toolCall };
}

function toWire({ input, output, cacheRead, cacheWrite }: TokenUsage) {
  const prompt = input + cacheRead + cacheWrite;
  return {
    prompt_tokens: prompt,
    completion_tokens: output,
    total_tokens: prompt + output,
    prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
  };
}
