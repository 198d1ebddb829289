// One scripted server behind Pi's own clients for several providers. It gives whatever `answer` returns.
import { WebSocketServer } from "ws";
import { serve } from "./loopback.ts";

/** An HTTP error, or the events of a stream. Only the ChatGPT plan takes those over a WebSocket too. */
export type WireAnswer = { status: number; body: object; headers?: Record<string, string> } | { events: object[] };

const APIS = {
  anthropic: "anthropic-messages",
  openai: "openai-responses",
  "openai-codex": "openai-codex-responses",
  google: "google-generative-ai",
  "google-ai-ultra": "google-interactions",
  mistral: "mistral-conversations",
  zai: "openai-completions",
  openrouter: "openai-completions",
};
export type Provider = keyof typeof APIS;

/** Pi reads an account from the ChatGPT plan's key. */
const account = { "https://api.openai.com/auth": { chatgpt_account_id: "none" } };
const DUMMY_KEY = `none.${btoa(JSON.stringify(account))}.none`;

export async function startProviders(answer: () => WireAnswer) {
  const transports: ("http" | "websocket")[] = [];
  const { server, url, close } = await serve((request, response) => {
    request.resume().on("end", () => {
      transports.push("http");
      const given = answer();
      if ("status" in given) {
        response.writeHead(given.status, { "content-type": "application/json", ...given.headers });
        return response.end(JSON.stringify(given.body));
      }
      const named = ({ type }: { type?: string }) => (type ? `event: ${type}\n` : "");
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(given.events.map((event) => `${named(event)}data: ${JSON.stringify(event)}\n\n`).join(""));
    });
  });
  const options = { hasWebSocket: true };
  new WebSocketServer({ server, verifyClient: () => options.hasWebSocket }).on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", () => {
      transports.push("websocket");
      const given = answer();
      for (const event of "events" in given ? given.events : []) socket.send(JSON.stringify(event));
    });
  });

  /** A models.json in which each of them has one model, `scripted`. */
  function modelsFile(names: Provider[]): string {
    const provider = (name: Provider) => ({
      baseUrl: url,
      api: APIS[name],
      apiKey: DUMMY_KEY,
      // What its login would set.
      headers: name === "google-ai-ultra" ? { Authorization: "Bearer none" } : undefined,
      models: [{ id: "scripted", baseUrl: url, api: APIS[name] }],
    });
    return JSON.stringify({ providers: Object.fromEntries(names.map((name) => [name, provider(name)])) });
  }
  return { transports, options, modelsFile, close };
}

/** A whole reply, in the events of OpenAI's Responses. */
export function responsesReply(text: string): WireAnswer {
  const item = { type: "message", id: "msg_1", role: "assistant", content: [{ type: "output_text", text }] };
  const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };
  return {
    events: [
      { type: "response.output_item.added", output_index: 0, item: { ...item, content: [] } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id: "resp_1", status: "completed", usage } },
    ],
  };
}
