import { spentBudget } from "../core/rules/budget.ts";
import type { Iteration } from "../core/journal/events.ts";
import { type Ending, stopped } from "../core/journal/outcome.ts";
import { nextWait } from "../core/replies/provider-errors.ts";
import { messageOf } from "../core/input/refusal.ts";
import { oneLine } from "../core/text/text.ts";
import { formatDuration } from "../core/text/units.ts";
import type { Reply } from "./agent.ts";
import { readMail, restWhile } from "./steering.ts";
import type { Run } from "./run.ts";
import { loadGuard } from "./tool-guard.ts";

/** With `ending`, the loop cannot go on. */
export interface TurnResult {
  text: string;
  cutShort?: Iteration["cutShort"];
  ending?: Ending;
}

/** So that a stop or a note from elsewhere shows in the widget during a long run. */
const MAIL_EVERY_MS = 1000;

const cutOff = (ending: Ending): TurnResult => ({ text: "", cutShort: "interrupted", ending });
const failure = (reason: string): Ending => ({ outcome: "error", reason: oneLine(reason, 500) });

/** The agent's part of one iteration. Outages are waited out here, so they cost no iteration. */
export async function takeTurn(run: Run, message: string): Promise<TurnResult> {
  const { control, settings } = run;
  const waits: number[] = [];
  let timeLeft = settings.timeout;
  for (;;) {
    const startedAt = performance.now();
    const { reply, timedOut } = await send(run, message, timeLeft);
    timeLeft -= performance.now() - startedAt;
    if (control.interruption) return cutOff(control.interruption);
    if (reply.kind === "replied") return { text: reply.text };
    if (timedOut) return { text: "", cutShort: "timeout" };
    if (reply.kind !== "failed" && spentBudget(run.record, Date.now())) return { text: "", cutShort: "budget" };
    if (reply.kind === "aborted") return cutOff(stopped("The run was interrupted."));
    if (reply.kind === "failed") return cutOff(failure(reply.detail));
    if (reply.kind === "overflow") {
      if (!reply.atOnce) return { text: "", cutShort: "overflow" };
      return cutOff(
        failure(`The first request is already too big for the model; try --fresh or a shorter prompt. ${reply.detail}`),
      );
    }

    const ms = nextWait(waits, settings.maxWait);
    const cause = oneLine(reply.detail, 200);
    if (ms === undefined)
      return cutOff(failure(`The provider still fails after --max-wait ${formatDuration(settings.maxWait)}: ${cause}`));
    if (!mustYield(run)) {
      waits.push(ms);
      const until = Date.now() + ms;
      run.emit({ type: "wait", ms, cause });
      run.enter({ kind: "waiting", until, cause });
      await restWhile(run, () => Date.now() < until && !mustYield(run));
    }
    if (control.requestedEnding) return cutOff(control.requestedEnding);
  }
}

/** Stops the loop if going on would throw away something that the user typed. */
export function mustYield(run: Run): boolean {
  const reason = run.frontend.agent.takenOver?.();
  if (reason) run.control.stop(reason);
  return Boolean(reason);
}

async function send(run: Run, message: string, timeoutMs: number): Promise<{ reply: Reply; timedOut: boolean }> {
  const { control, record } = run;
  const { agent } = run.frontend;
  const failed = (what: string, error: unknown) => ({
    reply: { kind: "failed", detail: `${what}: ${messageOf(error)}` } as const,
    timedOut: false,
  });
  // These are called from the agent's event handlers, where an error such as a full disk would go unseen.
  const fail = (error: unknown) => control.interrupt(failure(messageOf(error)));
  const safely = (step: () => void) => {
    try {
      step();
    } catch (error) {
      fail(error);
    }
  };

  run.enter({ kind: "working" });
  try {
    await agent.reset(run.settings.fresh || record.reset !== undefined);
  } catch (error) {
    return failed("Could not reset the context", error);
  }
  if (control.interruption) return { reply: { kind: "aborted" }, timedOut: false };
  for (const warning of agent.warnings?.(run.settings) ?? []) run.warn(warning);

  const turn = new AbortController();
  const abort = () => turn.abort();
  const timer = setTimeout(abort, Math.max(1, timeoutMs));
  const mail = setInterval(() => safely(() => readMail(run)), MAIL_EVERY_MS);
  control.signal.addEventListener("abort", abort);
  try {
    const reply = await agent.run(message, {
      signal: turn.signal,
      log: run.nextLog("agent"),
      spend(usage) {
        safely(() => run.emit({ type: "usage", ...usage }));
        return !spentBudget(record, Date.now());
      },
      note: (text) => safely(() => run.emit({ type: "note", text })),
      guard: (call) =>
        loadGuard(run)
          .then((guard) => guard(call))
          .catch((error) => (fail(error), `The loop is ending: ${messageOf(error)}`)),
    });
    return { reply, timedOut: turn.signal.aborted };
  } catch (error) {
    return failed("Could not send the prompt", error);
  } finally {
    clearTimeout(timer);
    clearInterval(mail);
    control.signal.removeEventListener("abort", abort);
  }
}
