// A scripted model behind the OpenAI chat-completions protocol. Pi talks to it as it does to a paid provider.
import type { IncomingMessage, ServerResponse } from "node:http";
import { text as readBody } from "node:stream/consumers";
import { serve } from "./loopback.ts";
import { type Request, numbered, requestLog } from "./requests.ts";

export interface ChatMessage {
  role: string;
  content?: string | { type: string; text?: string }[] | null;
}

interface ChatBody {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
}

export interface ModelRequest extends Request {
  /** Without the system prompt. */
  messages: ChatMessage[];
  system: string;
  tools: string[];
  model: string;
  apiKey?: string;
  /** Exactly as it arrived. */
  body: string;
  bytes: number;
  /** On the clock of `performance.now()`. */
  at: number;
  answeredAt?: number;
}

export interface Answer {
  text?: string;
  thinking?: string;
  tools?: [name: string, args: object][];
  finish?: string;
  /** By default one token for every four bytes. */
  usage?: { input?: number; output?: number };
}

export interface HttpFailure {
  status: number;
  error?: string;
  headers?: Record<string, string>;
}

export type Reply = string | Answer | HttpFailure | { hang: true };
export type Script<R = ModelRequest> = (request: R) => Reply | Promise<Reply>;
function textOf(message: ChatMessage | undefined): string {
  const content = message?.content ?? "";
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
}

/** `context` adds to the message of a wait that fails. */
export async function startModel(script: Script, context = () => "") {
  const { seen, changed } = requestLog<ModelRequest>(context);
  const { requests } = seen;
  const scriptErrors: unknown[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse) {
    const body = await readBody(incoming).catch(() => undefined);
    if (body === undefined) return; // Pi was killed while it sent.
    try {
      const request = readRequest(body, requests.at(-1));
      request.apiKey = incoming.headers.authorization?.replace("Bearer ", "");
      requests.push(request);
      changed();
      respond(response, request, await script(request));
      request.answeredAt = performance.now();
      changed();
    } catch (error) {
      scriptErrors.push(error);
      refuse(response, { status: 400, error: "The model's script threw." });
    }
  }

  const server = await serve((incoming, response) => void handle(incoming, response));
  return { ...seen, url: `${server.url}/v1`, scriptErrors, close: server.close };
}

function readRequest(body: string, previous: ModelRequest | undefined): ModelRequest {
  const chat = JSON.parse(body) as ChatBody;
  const isSystem = ({ role }: ChatMessage) => role === "system" || role === "developer";
  const messages = chat.messages.filter((message) => !isSystem(message));
  const roles = messages.map(({ role }) => role);
  return {
    ...numbered(previous, roles.slice(roles.lastIndexOf("user")).filter((role) => role === "tool").length),
    messages,
    system: chat.messages.filter(isSystem).map(textOf).join("\n"),
    text: messages.map(textOf).join("\n"),
    last: textOf(messages.at(-1)),
    tools: (chat.tools ?? []).map((tool) => tool.function.name),
    model: chat.model,
    body,
    bytes: Buffer.byteLength(body),
    at: performance.now(),
  };
}

function respond(response: ServerResponse, request: ModelRequest, reply: Reply): void {
  if (typeof reply === "string") stream(response, request, { text: reply });
  else if ("status" in reply) refuse(response, reply);
  else if (!("hang" in reply)) stream(response, request, reply);
}

function refuse(response: ServerResponse, { status, error = `HTTP ${status}`, headers }: HttpFailure): void {
  // Keeps the provider's SDK from retrying, so that the failure reaches Pi's own retry.
  response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false", ...headers });
  response.end(JSON.stringify({ error: { message: error } }));
}

function stream(response: ServerResponse, { n, model, bytes }: ModelRequest, answer: Answer): void {
  const { text = "", thinking, tools = [], finish = tools.length > 0 ? "tool_calls" : "stop" } = answer;
  const { input = Math.ceil(bytes / 4), output = Math.ceil(text.length / 4) + 1 } = answer.usage ?? {};
  const send = (chunk: object) =>
    response.write(`data: ${JSON.stringify({ id: `r${n}`, object: "chat.completion.chunk", model, ...chunk })}\n\n`);
  const sendDelta = (delta: object, reason: string | null = null) =>
    send({ choices: [{ index: 0, delta, finish_reason: reason }] });

  response.writeHead(200, { "content-type": "text/event-stream" });
  sendDelta({ role: "assistant" });
  if (thinking) sendDelta({ reasoning_content: thinking });
  if (text) sendDelta({ content: text });
  for (const [index, [name, args]] of tools.entries()) {
    const call = {
      index,
      id: `call_${n}_${index}`,
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
    };
    sendDelta({ tool_calls: [call] });
  }
  sendDelta({}, finish);
  send({ choices: [], usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output } });
  response.end("data: [DONE]\n\n");
}
