import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionCommandContext, InputEvent } from "@mariozechner/pi-coding-agent";
import { exitCodeFor } from "../commands/invoke.ts";
import { piArguments } from "../commands/starting/hand-over.ts";
import type { Host } from "../commands/subcommand.ts";
import { Refusal, messageOf } from "../core/input/refusal.ts";
import type { LoopRequest } from "../core/journal/job.ts";
import { stopped } from "../core/journal/outcome.ts";
import { load } from "../system/load.ts";
import { ActiveLoop } from "./active-loop.ts";
import { routeEvents } from "./agent/hooks.ts";
import { modelJudge } from "./agent/judge.ts";
import { fullName } from "./agent/models.ts";
import { followOtherTools } from "./agent/other-tools.ts";
import { refuseUnlessIdle } from "./agent/pi-agent.ts";
import { piLike } from "./child/like-this.ts";
import { navigateToBlank } from "./context.ts";
import { inTerminal } from "./in-terminal.ts";
import { shellOf } from "./project-settings.ts";
import { confirmCommands } from "./screen/confirm.ts";
import { PiDialogs } from "./screen/dialogs.ts";
import { Answers, Output } from "./screen/output.ts";
import { offerAsAnswer } from "./slash/answer.ts";
import type { CommandName } from "./slash/command-names.ts";
import { expandPrompt } from "./slash/expand.ts";
import { runSlashCommand } from "./slash/slash-commands.ts";

/** The next command waits for this one no longer than this. A slow one goes on in the background. */
const HOLD_UI_MS = 2000;
/** How long a shutdown waits for the loop to save its last iteration and write its ending. */
const SHUTDOWN_WAIT_MS = 10_000;

const SHUTDOWNS: Record<string, string> = { quit: "Pi was closed.", reload: "Pi reloaded its extensions." };

async function atMost(ms: number, work: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([work, sleep(ms, undefined, { signal: timer.signal }).catch(() => {})]);
  timer.abort();
}

/** Pi 0.73.1 accepts this event's name, and warms no cache. */
interface WithCacheWarming {
  on(event: "cache_warming_decision", handler: () => { action: "stop" } | undefined): void;
}

/** The extension's state in one Pi session: at most one loop. */
export class Session {
  loop?: ActiveLoop;
  private latest?: ActiveLoop;
  private ended: Promise<unknown> = Promise.resolve();
  private readonly attached: Host["attached"] = {};
  private readonly answers = new Answers();
  private readonly closing = new AbortController();
  private readonly otherTools: ReturnType<typeof followOtherTools>;

  constructor(private readonly pi: ExtensionAPI) {
    pi.on("input", (event) => this.answerWith(event));
    routeEvents(pi, () => this.latest?.agent);
    this.otherTools = followOtherTools(pi, () => this.loop?.agent);
    // Between runs the context is about to be left, and a wait must make no request.
    (pi as unknown as WithCacheWarming).on("cache_warming_decision", () => {
      const agent = this.loop?.agent;
      return agent && !agent.watch && !agent.chatAllowed ? { action: "stop" } : undefined;
    });
    pi.on("session_shutdown", ({ reason }) => this.shutDown(reason));
  }

  handle(name: CommandName, line: string, ctx: ExtensionCommandContext): Promise<void> {
    this.otherTools.onUserCommand();
    return this.perform(ctx, (host) => runSlashCommand(name, line, host, this.loop));
  }

  /** Runs a command. Headless, Pi ends when this returns, and its exit code becomes the command's. */
  async perform(ctx: ExtensionCommandContext, command: (host: Host) => Promise<number>): Promise<void> {
    const output = new Output(ctx, this.closing.signal, inTerminal(ctx) ? this.answers : undefined);
    const { hasUI } = ctx;
    const done = command(this.host(ctx, output))
      .catch((error) => {
        output.notify(messageOf(error), "error");
        return exitCodeFor(error);
      })
      .finally(() => output.flush());
    if (hasUI) return atMost(HOLD_UI_MS, done);
    const code = await done;
    // Print mode would make it 1 after any aborted reply. A signal's exit code stays Pi's own.
    if (!this.closing.signal.aborted) process.once("exit", () => (process.exitCode = code));
  }

  private host(ctx: ExtensionCommandContext, output: Output): Host {
    const { pi } = this;
    const { signal } = this.closing;
    const dialogs = ctx.hasUI ? new PiDialogs(ctx, signal, () => output.flush()) : undefined;
    const host: Host = {
      signal,
      project: ctx.cwd,
      prefix: "/ralph",
      print: (text) => output.print(text),
      warn: (text) => output.notify(text, "warning"),
      flush: () => output.flush(),
      stream: (chunk) => output.stream(chunk),
      startLoop: (request) => this.startLoop(request, ctx),
      loopEnded: () => this.ended,
      shell: () => shellOf(ctx),
      async likeThisPi() {
        const { program, script, args, model, apiKey } = piLike(pi, ctx);
        return {
          program,
          args: [...(script ? [script] : []), ...args, ...piArguments([])],
          access: { model: fullName(model), apiKey: await apiKey() },
        };
      },
      ...(dialogs && {
        dialogs,
        triage: async (loop) => (await load(() => import("./triage/triage.ts"))).triage(host, dialogs, loop),
        attached: this.attached,
        confirm: (fromFiles, typed) => confirmCommands(ctx, fromFiles, typed, signal),
      }),
      judge: modelJudge(pi, ctx, signal),
      expand: (text, literal) => expandPrompt(pi, text, literal),
      async blankContext(text) {
        refuseUnlessIdle(ctx);
        await navigateToBlank(pi, ctx);
        pi.sendMessage({ customType: "ralph-reset-context", content: text, display: true });
      },
    };
    return host;
  }

  /** The first thing typed after a blocked ending may be its answer. */
  private async answerWith({ source, text, images }: InputEvent): Promise<{ action: "handled" } | undefined> {
    const { latest } = this;
    if (!latest?.awaitsAnswer || source !== "interactive") return undefined;
    latest.awaitsAnswer = false;
    // A note holds neither a picture nor a template.
    if (images?.length || text.startsWith("/")) return undefined;
    const resume = await offerAsAnswer(latest.ctx, text);
    if (!resume) return undefined;
    // Pi takes the loop's prompt only once it has finished with this one.
    setImmediate(() => void this.handle("ralph", resume, latest.ctx));
    return { action: "handled" };
  }

  private startLoop(request: LoopRequest, ctx: ExtensionCommandContext): Promise<number> {
    if (this.loop) throw new Refusal("A loop is already running. /loop stops it.");
    // A loop returns to the same leaf again and again, each time with an empty chat.
    this.answers.forget();
    const loop = (this.loop = this.latest = new ActiveLoop(this.pi, ctx));
    return new Promise((resolve, reject) => {
      this.ended = loop
        .run(request, () => resolve(0))
        .finally(() => (this.loop = undefined))
        .then(resolve, reject);
    });
  }

  /** Pi 0.73.1 would otherwise go on calling the model and running tools, unseen, after /new. */
  private async shutDown(reason: string): Promise<void> {
    const { loop } = this;
    this.closing.abort();
    if (!loop) return;
    loop.control.interrupt(stopped(SHUTDOWNS[reason] ?? "The session was replaced."));
    await atMost(SHUTDOWN_WAIT_MS, this.ended);
    loop.orphan();
  }
}
