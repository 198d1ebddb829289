import * as piAi from "@mariozechner/pi-ai";
import { type AssistantMessage, type Usage as PiUsage, isContextOverflow } from "@mariozechner/pi-ai";
import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import type { Usage } from "../../core/journal/iteration.ts";
import { isTokenRateLimit, kindOfError } from "../../core/replies/provider-errors.ts";
import type { Reply, Turn } from "../../loop/agent.ts";
import { markAsIteration } from "../context.ts";
import { OUR_USAGE, type Spending } from "./book-usage.ts";
import { hasSettledEvent, runOnLegacyPi } from "./legacy-run.ts";
import { watchRetryAfter } from "./retry-after.ts";

/** Pi 0.73.1 keeps its classifier to itself. */
const { isRetryableAssistantError } = piAi as { isRetryableAssistantError?(message: AssistantMessage): boolean };

const hadNoRoom = ({ stopReason, content }: AssistantMessage) =>
  stopReason === "length" && !textOfContent(content).trim() && content.every(({ type }) => type !== "toolCall");

/** Pi says nothing of a prompt that never starts a run, so only time can tell. */
const START_WITHIN_MS = 10_000;
const NEVER_STARTED =
  "Pi did not start a run. Another extension may have swallowed the prompt, or the model's key is missing.";

export function usageOf({ input, output, cacheRead, cacheWrite, totalTokens, cost }: PiUsage): Usage {
  return { tokens: totalTokens || input + output + cacheRead + cacheWrite, costUsd: cost.total };
}

export function textOfContent(content: string | readonly { type: string; text?: string }[]): string {
  return typeof content === "string"
    ? content
    : content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/** In a child Pi the budget is the parent's, whose answer takes a moment. */
export interface WatchedTurn extends Omit<Turn, "log" | "spend"> {
  spend(usage: Usage, inFull: Spending): boolean | Promise<boolean>;
}

/** Follows one run of Pi's agent, from sending the message until it has settled. hooks.ts feeds it Pi's events. */
export class RunWatch {
  started = false;
  /** Settles once the last reply has been counted. */
  private counted?: Promise<void>;
  /** When the provider's answer to the latest request said to try again. */
  retryAfter?: string;
  private entriesCounted = 0;
  private last?: AssistantMessage;
  private answered = false;
  private cancelled = false;
  private escaped = false;
  private overspent = false;
  private accepted = false;
  private promptSeen = false;
  private readonly fromExtensions = new Set<string>();
  private settle?: () => void;

  constructor(
    private readonly pi: ExtensionAPI,
    private readonly ctx: ExtensionCommandContext,
    readonly turn: WatchedTurn,
  ) {}

  async run(message: string): Promise<Reply> {
    const { signal } = this.turn;
    const abort = () => this.ctx.abort();
    signal.addEventListener("abort", abort);
    this.entriesCounted = this.ctx.sessionManager.getEntries().length;
    const stopWatching = watchRetryAfter(this.ctx.model?.baseUrl ?? "", (header) => (this.retryAfter = header));
    try {
      if (hasSettledEvent()) await this.sendAndSettle(message);
      // A compaction after a final reply is cancelled by hooks.ts, not by the user.
      else this.cancelled = (await runOnLegacyPi(this.ctx, message, signal)).cancelled && !this.isOver;
    } finally {
      signal.removeEventListener("abort", abort);
      stopWatching();
    }
    await this.countEntries();
    if (!this.started && !signal.aborted) throw new Error(NEVER_STARTED);
    return this.reply();
  }

  private async sendAndSettle(message: string): Promise<void> {
    let watchdog: NodeJS.Timeout | undefined;
    try {
      await new Promise<void>((resolve) => {
        this.settle = resolve;
        watchdog = setInterval(() => {
          if (!this.started && !this.mayYetStart()) resolve();
        }, START_WITHIN_MS);
        this.pi.sendUserMessage(message);
      });
    } finally {
      clearInterval(watchdog);
    }
    await this.ctx.waitForIdle();
  }

  /** Pi may compact before it starts, and other extensions may take their time over a prompt that they let through. */
  private mayYetStart(): boolean {
    return (this.accepted || !this.ctx.isIdle()) && !this.turn.signal.aborted;
  }

  private reply(): Reply {
    const { last } = this;
    // Esc during a back-off leaves the provider's error as the last word.
    if (!last || this.cancelled || last.stopReason === "aborted") return { kind: "aborted" };
    if (hadNoRoom(last))
      return { kind: "overflow", detail: "The reply was cut off before it began.", atOnce: !this.answered };
    if (last.stopReason !== "error")
      return last.stopReason === "toolUse" && this.mustEnd()
        ? { kind: "aborted" }
        : { kind: "replied", text: textOfContent(last.content) };
    if (this.escaped || this.turn.signal.aborted) return { kind: "aborted" };
    const detail = last.errorMessage ?? "The provider gave no reason.";
    if (!isTokenRateLimit(detail) && isContextOverflow(last, this.ctx.model?.contextWindow))
      return { kind: "overflow", detail, atOnce: !this.answered };
    const kind = kindOfError(detail);
    if (kind === "refusal") return { kind: "failed", detail: `The provider refused the request: ${detail}` };
    if (kind === "unknown" && !isRetryableAssistantError?.(last)) return { kind: "faulty", detail };
    return { kind: "outage", detail, retryAfter: this.retryAfter };
  }

  private mustEnd(): boolean {
    return this.overspent || this.turn.signal.aborted;
  }

  /** The reply is final, so compacting now would summarise a branch that is about to be left. */
  get isOver(): boolean {
    return this.last?.stopReason === "stop" && !this.ctx.hasPendingMessages();
  }

  onAccepted(): void {
    this.accepted = true;
  }

  /** Before each request. An abort that came while nothing was running takes effect here. */
  onStep(): void {
    this.started = true;
    this.escaped = false;
    if (this.mustEnd()) this.ctx.abort();
  }

  onSettled(aborted: boolean): void {
    this.cancelled ||= aborted;
    this.settle?.();
  }

  onEscape(): void {
    this.escaped = true;
  }

  onExtensionInput(text: string): void {
    this.fromExtensions.add(text);
  }

  /** Read from delivered messages, since RPC's `steer` and `follow_up` fire no input event on Pi 0.73.1. */
  onUserMessage(text: string, timestamp: number): void {
    markAsIteration(this.pi, timestamp);
    if (this.promptSeen) this.turn.show({ kind: "told", text });
    if (this.promptSeen && !this.fromExtensions.has(text) && text.trim()) this.turn.note(text);
    this.promptSeen = true;
  }

  async onAssistantMessage(message: AssistantMessage): Promise<void> {
    this.last = message;
    for (const part of message.content) {
      if (part.type === "thinking") this.turn.show({ kind: "thought", text: part.thinking });
      if (part.type === "text") this.turn.show({ kind: "said", text: part.text });
    }
    this.escaped = false;
    const failed = message.stopReason === "error" || message.stopReason === "aborted";
    // A model that spent its reply on thinking did have room for the request.
    this.answered ||= !failed && !(hadNoRoom(message) && message.usage.output === 0);
    if (!failed || usageOf(message.usage).tokens > 0) await (this.counted = this.spend(message));
    // A final reply is let through, since completion is judged before limits.
    if (this.overspent && message.stopReason === "toolUse") this.ctx.abort();
  }

  /** Before each request: what Pi has booked beside the model's replies, such as a tool's own calls and cache warming. */
  async beforeRequest(): Promise<void> {
    this.retryAfter = undefined;
    await this.counted;
    await this.countEntries();
    if (this.overspent) this.ctx.abort();
  }

  /** Pi 0.73.1 books none of these, not even a compaction. */
  private async countEntries(): Promise<void> {
    const entries = this.ctx.sessionManager.getEntries().slice(this.entriesCounted);
    this.entriesCounted += entries.length;
    for (const entry of entries) {
      if (entry.type === "message" && entry.message.role === "assistant") continue;
      const found = (entry.type === "message" ? entry.message : entry) as Partial<Spending> & { kind?: string };
      const { provider = this.last?.provider ?? "", model = this.last?.model ?? "", usage } = found;
      if (usage?.cost && found.kind !== OUR_USAGE) await this.spend({ provider, model, usage });
    }
  }

  private async spend({ provider, model, usage }: Spending): Promise<void> {
    this.overspent = !(await this.turn.spend(usageOf(usage), { provider, model, usage }));
  }
}
