import { StringDecoder } from "node:string_decoder";
import { fileURLToPath } from "node:url";
import type { ExtensionAPI, ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Usage } from "../../core/journal/iteration.ts";
import type { Agent, Reply, Turn } from "../../loop/agent.ts";
import { diskReason } from "../../system/errors.ts";
import { isMark } from "../../system/process/mark.ts";
import { policyAround } from "../../system/sandbox/policy.ts";
import { clip, oneLine } from "../../text/text.ts";
import { type Spending, bookUsage } from "../agent/book-usage.ts";
import { fullName, modelWarnings } from "../agent/models.ts";
import { CHILD_COMMAND, type ChildResult, answerChild } from "./child-channel.ts";
import { piLike } from "./like-this.ts";
import { keepPiReady, startPi } from "./pi-process.ts";

/** An extension that leaves a timer or a socket open keeps a finished Pi alive. */
const EXIT_WITHIN_MS = 2000;
/** By then a run mostly waits for its model, so the next Pi loads at no cost. */
const NEXT_PI_AFTER_MS = 5000;
const KEPT_BYTES = 4000;

interface ChildOptions {
  /** Where it works. */
  folder: string;
  /** A name, as the user gave it. By default the session's present model, with its thinking level. */
  model?: string;
}

/** A new Pi process for each run, set up like this one. Throws a Refusal for a model that it could not use. */
export function childAgent(pi: ExtensionAPI, ctx: ExtensionContext, options: ChildOptions): Agent {
  const named = piLike(pi, ctx, options.model);
  return {
    reset: async () => {},
    run: (message, turn) => runChild(pi, piLike(pi, ctx, turn.model ?? options.model), options.folder, message, turn),
    warnings: (settings) => modelWarnings(named, settings),
    fresh: (name = options.model, folder = options.folder) => childAgent(pi, ctx, { folder, model: name }),
  };
}

async function runChild(
  parent: ExtensionAPI,
  { model, program, script, args: inherited, apiKey }: ReturnType<typeof piLike>,
  folder: string,
  message: string,
  turn: Turn,
): Promise<Reply> {
  const entry = fileURLToPath(new URL("child-entry.ts", import.meta.url));
  // Of two extensions that have a tool of one name, Pi takes the first's.
  const args = ["-e", entry, ...inherited, "--no-session", "-p", `/${CHILD_COMMAND}`];
  // A Pi outside the sandbox must not have a PATH or NODE_OPTIONS that leads into the copy.
  const isConfined = policyAround(folder) !== undefined;
  const marks = Object.fromEntries(Object.entries(turn.env).filter(([name]) => isMark(name)));
  const job = { message, model: fullName(model), apiKey: await apiKey(), shellEnv: isConfined ? turn.env : {} };
  if (turn.signal.aborted) return { kind: "aborted" };
  const command = { program, script, args, folder, env: isConfined ? marks : turn.env };
  turn.show({ kind: "doing", text: "starting Pi" });
  const pi = startPi(command);
  const readyNext = () => turn.moreRuns && keepPiReady(command, turn.moreRuns);
  const nextTimer = setTimeout(readyNext, NEXT_PI_AFTER_MS);
  let [began, stderr] = [false, ""];
  let result: ChildResult | undefined;
  let lingering: NodeJS.Timeout | undefined;

  function end(given: ChildResult, withinMs = EXIT_WITHIN_MS): void {
    result ??= given;
    lingering ??= setTimeout(pi.stop, withinMs);
  }
  const fail = (error: unknown) => end({ reply: { kind: "failed", detail: diskReason(error) } }, 0);

  turn.signal.addEventListener("abort", pi.stop);
  function giveJob() {
    began = true;
    turn.show({ kind: "doing", text: "thinking" });
    return job;
  }
  function spend(usage: Usage, inFull: Spending) {
    bookUsage(parent, inFull);
    return turn.spend(usage);
  }
  const answers = { end, spend, show: turn.show, guard: turn.guard, job: giveJob };
  if (pi.channel) answerChild(pi.channel, answers, fail);
  const decoder = new StringDecoder();
  pi.onStderr = (chunk) => {
    const text = decoder.write(chunk);
    stderr = clip(stderr + text, KEPT_BYTES, "end");
    turn.show({ kind: "stderr", text });
  };
  const exit = await pi.exit.finally(() => {
    clearTimeout(lingering);
    clearTimeout(nextTimer);
    turn.signal.removeEventListener("abort", pi.stop);
  });
  readyNext();

  if (result && "reply" in result) return result.reply;
  if (turn.signal.aborted) return { kind: "aborted" };
  if (result) throw new Error(result.unsent);
  if (exit.ending === "not-started") throw new Error(`Pi could not be started in ${folder}: ${exit.detail}`);
  const how = exit.exitCode === null ? `ended with ${exit.detail}` : `exited with ${exit.exitCode}`;
  const lastWords = oneLine(stderr.trim().split("\n").slice(-3).join(" "), 300);
  const detail = `The second Pi ${how}${lastWords ? `: ${lastWords} Its transcript has the rest` : ""}.`;
  // One that gives up before its job would do so again.
  if (!began && exit.exitCode !== null) throw new Error(detail);
  return { kind: "failed", detail, crashed: true };
}
