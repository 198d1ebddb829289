// Pi before 0.80.4 has no event for a run that has settled. For those versions, and here only, we reach inside.
import { setTimeout as sleep } from "node:timers/promises";
import { AgentSession, type ExtensionContext, VERSION } from "@mariozechner/pi-coding-agent";
import type { Component, TUI } from "@mariozechner/pi-tui";
import { isPiAtLeast } from "./pi-version.ts";

/** The private parts of Pi 0.73.1's session. */
interface Insides {
  _agentEventQueue: Promise<unknown>;
  waitForRetry(): Promise<void>;
}

/** After a compaction Pi goes on from a timer of this length. An equal timer that is set later fires second. */
const CONTINUE_DELAY_MS = 100;

export const hasSettledEvent = () => isPiAtLeast("0.80.4");

/** Later versions have a method for this. */
export function legacyFocus(tui: TUI): Component | null {
  return (tui as unknown as { focusedComponent: Component | null }).focusedComponent;
}

/** The session behind `ctx`, found by borrowing a method that only reads. Undefined on a Pi that needs none of this. */
function legacySession(ctx: ExtensionContext): AgentSession | undefined {
  if (hasSettledEvent()) return undefined;
  const original = AgentSession.prototype.getContextUsage;
  const callers: AgentSession[] = [];
  AgentSession.prototype.getContextUsage = function (this: AgentSession) {
    callers.push(this);
    return undefined;
  };
  try {
    ctx.getContextUsage();
  } finally {
    AgentSession.prototype.getContextUsage = original;
  }
  return callers[0];
}

/** These versions call themselves idle during a back-off or a compaction, when a prompt of ours would go astray. */
export function isBusyOnLegacyPi(ctx: ExtensionContext): boolean {
  const session = legacySession(ctx);
  return session !== undefined && (session.isRetrying || session.isCompacting);
}

/** Sends the message and waits out Pi's retries and compactions. `cancelled`: the user broke off the run or one of those. */
export async function runOnLegacyPi(
  ctx: ExtensionContext,
  text: string,
  signal: AbortSignal,
): Promise<{ cancelled: boolean }> {
  const session = legacySession(ctx);
  if (!session)
    throw new Error(`this build of Pi ${VERSION} does not let a run be followed. Use Pi 0.73.1, or 0.80.4 and later.`);
  let cancelled = false;
  let compacted = false;
  let recovering = false;
  // /compact stops listening to the agent before it aborts it, so that run is never seen to end.
  let unended = false;
  const unsubscribe = session.subscribe((event) => {
    if (event.type === "agent_start" || event.type === "agent_end") unended = event.type === "agent_start";
    if (event.type === "auto_retry_end" && event.finalError === "Retry cancelled") cancelled = true;
    if (event.type === "compaction_start") recovering = event.reason === "overflow";
    if (event.type === "compaction_end" && event.result) compacted = true;
    if (event.type === "compaction_end" && event.aborted && recovering) cancelled = true;
  });
  // Pi's own abort leaves a compaction running.
  const abortCompaction = () => session.abortCompaction();
  signal.addEventListener("abort", abortCompaction);
  const insides = session as unknown as Insides;
  try {
    // `pi.sendUserMessage` does just this, but drops the promise.
    await session.sendUserMessage(text);
    for (;;) {
      await session.agent.waitForIdle();
      await insides.waitForRetry();
      const queue = insides._agentEventQueue;
      await queue;
      if (compacted) {
        compacted = false;
        await sleep(CONTINUE_DELAY_MS);
      }
      if (queue === insides._agentEventQueue && !session.isStreaming && !session.isRetrying)
        return { cancelled: cancelled || unended };
    }
  } finally {
    signal.removeEventListener("abort", abortCompaction);
    unsubscribe();
  }
}
