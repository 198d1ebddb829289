// An `Agent` that takes its steps from a scripted model, and really runs them.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Refusal } from "../../extensions/core/input/refusal.ts";
import { ProviderError, kindOfError } from "../../extensions/core/replies/provider-errors.ts";
import { findShell } from "../../extensions/system/process/programs.ts";
import type { Agent, AgentReply, Turn } from "./engine.ts";
import type { Answer, HttpFailure, Reply } from "./model.ts";
import { PRICE } from "./replies.ts";
import { startProcess } from "./running.ts";

export interface Question {
  /** The loop's message, and then the result of each tool call so far. */
  messages: string[];
  /** Whether the loop asked for a context with nothing from before it. */
  blank: boolean;
  /** How many pictures a judge is shown. */
  images?: number;
  model?: string;
}

export type Ask = (question: Question) => Promise<Reply>;

const ABORTED = { kind: "aborted" } as const;

export function scriptedAgent(project: string, ask: Ask, models: string[] = [], own = models[0]): Agent {
  let blank = false;

  /** Undefined when the signal comes first. */
  async function answerTo(question: Question, signal: AbortSignal): Promise<Answer | HttpFailure | undefined> {
    if (signal.aborted) return undefined;
    const aborted = once(signal, "abort").then(() => undefined);
    const reply = await Promise.race([ask(question), aborted]);
    if (typeof reply === "string") return { text: reply };
    return reply && "hang" in reply ? aborted : reply;
  }

  return {
    async reset(wanted) {
      blank = wanted;
    },
    async run(message, turn) {
      const messages = [message];
      for (;;) {
        const answer = await answerTo({ messages, blank, model: turn.model ?? own }, turn.signal);
        if (!answer) return ABORTED;
        if ("status" in answer) return troubleOf(answer);
        const mayGoOn = turn.spend(usageOf(answer, messages));
        turn.show({ kind: "said", text: answer.text ?? "" });
        if (!answer.tools?.length) return { kind: "replied", text: answer.text ?? "" };
        if (!mayGoOn) return ABORTED;
        for (const [name, args] of answer.tools) {
          turn.show({ kind: "call", id: name, tool: name, input: args });
          const text = await useTool(project, name, args, turn);
          turn.show({ kind: "result", id: name, text });
          messages.push(text);
        }
      }
    },
    modelName(name) {
      if (name && own && !models.includes(name)) throw new Refusal(`The scripted agent knows no model "${name}".`);
      return name ?? own;
    },
    fresh: (model = own, folder = project) => scriptedAgent(folder, ask, models, model),
    judge: (signal, spend, model) => async (prompt, images) => {
      const answer = await answerTo({ messages: [prompt], blank: true, images: images.length, model }, signal);
      if (!answer) throw new Error("The judge gave no answer.");
      if ("status" in answer) throw new ProviderError(`${answer.status} ${answer.error}`);
      spend(usageOf(answer, [prompt]));
      return answer.text ?? "";
    },
  };
}

/** Status 200 stands for an error that comes with none, such as a content filter's. */
function troubleOf({ status, error = `HTTP ${status}`, headers }: HttpFailure): AgentReply {
  const detail = status === 200 ? error : `${status} ${error}`;
  const kind = kindOfError(detail);
  if (kind === "outage") return { kind, detail, retryAfter: headers?.["retry-after"] };
  return { kind: kind === "unknown" ? "faulty" : "failed", detail };
}

function usageOf({ usage, text = "" }: Answer, messages: string[]) {
  const { input = Math.ceil(messages.join("").length / 4), output = Math.ceil(text.length / 4) + 1 } = usage ?? {};
  return { tokens: input + output, costUsd: (input * PRICE.input + output * PRICE.output) / 1_000_000 };
}

async function useTool(project: string, name: string, args: object, turn: Turn): Promise<string> {
  const { command, path, content } = args as { command: string; path: string; content: string };
  if (name === "bash") return (await turn.guard({ shell: command })) ?? runBash(project, command, turn);
  if (name === "write") return (await turn.guard({ write: path })) ?? writeFile(resolve(project, path), content);
  throw new Error(`The scripted agent has no tool "${name}".`);
}

function writeFile(file: string, content: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  return `Wrote ${file}`;
}

async function runBash(cwd: string, command: string, { signal, env }: Turn): Promise<string> {
  const shell = startProcess(findShell(), ["-c", command], { cwd, env: { ...process.env, ...env } });
  const stop = () => void shell.stop();
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  const { stdout, stderr } = await shell.finished().finally(() => signal.removeEventListener("abort", stop));
  return stdout + stderr;
}
