import { messageOf } from "../../core/input/refusal.ts";
import type { Iteration } from "../../core/journal/iteration.ts";
import { type Ending, stopped } from "../../core/journal/outcome.ts";
import { budgetLeft, spentBudget } from "../../core/rules/budget.ts";
import { runProgram } from "../../system/process/process.ts";
import { startTimer } from "../../system/timer.ts";
import { oneLine } from "../../text/text.ts";
import type { Agent, Turn } from "../agent.ts";
import type { Lane } from "../lane.ts";
import { FAULTY_IN_A_ROW, type Sent, keepTrying } from "./keep-trying.ts";
import { chooseModel, wantedModel } from "./models.ts";
import { readSteering } from "./steering.ts";
import { loadGuard } from "./tool-guard.ts";
import { watchRun } from "./watch-run.ts";

/** With `ending`, the loop cannot go on. */
interface TurnResult {
  text: string;
  stderr?: string;
  cutShort?: Iteration["cutShort"];
  ending?: Ending;
  /** The user changed the checkout during a wait. */
  disturbed?: true;
}

/** So that a stop or a note from elsewhere shows in the widget during a long run. */
const STEERING_EVERY_MS = 1000;

const cutOff = (ending: Ending): TurnResult => ({ text: "", cutShort: "interrupted", ending });
const failure = (reason: string): Ending => ({ outcome: "error", reason: oneLine(reason, 500) });

/** The agent's part of one iteration. Outages are waited out here, so they cost no iteration. */
export async function takeTurn(
  lane: Lane,
  message: string,
  isDoneAnyway: (text: string) => Promise<boolean>,
): Promise<TurnResult> {
  const fault = await sandboxFault(lane);
  if (fault) return cutOff(failure(`The sandbox has stopped working: ${fault}`));
  const sent = await keepTrying(lane, {
    wanted: () => wantedModel(lane),
    async make(_choice, timeLeft) {
      chooseModel(lane);
      const { reply, timedOut } = await runAgent(lane, message, timeLeft);
      if ("detail" in reply && "text" in reply && reply.text !== undefined && (await isDoneAnyway(reply.text))) {
        lane.journal.warn(`The checks pass, although the agent's run failed. ${oneLine(reply.detail, 400)}`);
        return { reply: { kind: "replied", text: reply.text }, timedOut };
      }
      return { reply, timedOut };
    },
  });
  if ("reply" in sent) return resultOf(lane, sent);
  return sent.ending ? cutOff(sent.ending) : { text: "", disturbed: true };
}

/** In a sandbox that no longer starts, every command fails, and the agent would get the strikes. */
async function sandboxFault({ job, tree }: Lane): Promise<string | undefined> {
  if (!job.settings.sandbox) return undefined;
  let said = "";
  const onOutput = (chunk: Buffer) => void (said += chunk.toString());
  const { exitCode, detail, ending } = await runProgram("/bin/sh", ["-c", ":"], { cwd: tree.project, onOutput });
  return exitCode === 0 ? undefined : said || (detail ?? ending);
}

function resultOf(lane: Lane, { reply, timedOut }: Sent): TurnResult {
  const { control } = lane;
  if (control.interruption) return cutOff(control.interruption);
  if (reply.kind === "replied") return { text: reply.text, stderr: reply.stderr };
  if (timedOut) return { text: "", cutShort: "timeout" };
  if (reply.kind !== "failed" && spentBudget(lane.record, Date.now())) return { text: "", cutShort: "budget" };
  if (reply.kind === "capped") return { text: "", cutShort: "capped" };
  if (lane.worker && (reply.kind === "aborted" || (reply.kind === "failed" && reply.crashed))) {
    const cause = "detail" in reply ? oneLine(reply.detail, 400) : "Its agent was ended from outside.";
    lane.journal.warn(`Worker ${lane.worker} has lost its iteration. ${cause}`);
    return { text: "", cutShort: "crashed" };
  }
  if (reply.kind === "aborted") return cutOff(stopped("The run was interrupted."));
  if (reply.kind === "faulty") return cutOff(failure(`${FAULTY_IN_A_ROW} replies in a row failed: ${reply.detail}`));
  if (reply.kind !== "overflow") return cutOff(failure(reply.detail));
  if (!reply.atOnce) return { text: "", cutShort: "overflow" };
  const remedy = lane.job.agentCommand ? "a shorter prompt" : "--fresh or a shorter prompt";
  return cutOff(failure(`The first request is already too big for the model; try ${remedy}. ${reply.detail}`));
}

/** One run of the loop's agent, or of a `reviewer`. Nothing that it started is left running. */
export function runAgent(lane: Lane, message: string, timeoutMs: number, reviewer?: Agent): Promise<Sent> {
  const own = { ...lane.env, ...(lane.worker ? lane.loop.agentsEnv : {}) };
  const told = lane.redirect?.message(message) ?? message;
  return lane.processes
    .ofAgent((env) => send(lane, told, timeoutMs, { ...own, ...env }, reviewer))
    .finally(() => lane.redirect?.afterAgent());
}

async function send(lane: Lane, message: string, timeoutMs: number, env: Turn["env"], reviewer?: Agent): Promise<Sent> {
  const { control, record, state } = lane;
  const agent = reviewer ?? lane.agent;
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

  const kind = reviewer ? "reviewing" : "working";
  lane.enter({ kind });
  try {
    await agent.reset(lane.settings.fresh || state.reset !== undefined);
  } catch (error) {
    return failed("Could not reset the context", error);
  }
  if (control.interruption) return { reply: { kind: "aborted" }, timedOut: false };
  for (const warning of agent.warnings?.(lane.settings) ?? []) lane.journal.warn(warning);

  const watch = watchRun(lane, kind);
  const show: Turn["show"] = (act) => safely(() => watch.show(act));
  show({ kind: "told", text: message });
  const turn = new AbortController();
  const abort = () => turn.abort();
  const cancelTimeout = startTimer(timeoutMs, abort);
  const steer = () => {
    readSteering(lane.main);
    lane.tree.followProtection({ inRun: !reviewer });
  };
  const steering = setInterval(() => safely(steer), STEERING_EVERY_MS);
  control.signal.addEventListener("abort", abort);
  try {
    const reply = await agent.run(message, {
      env,
      redirect: lane.redirect,
      model: !reviewer && state.standIn ? state.model : undefined,
      signal: turn.signal,
      moreRuns: reviewer ? undefined : lane.employed,
      log: lane.journal.newLog(reviewer ? "review" : "agent"),
      show,
      budgetLeft: budgetLeft(record),
      spend(usage) {
        safely(() => lane.spend(usage, reviewer && { review: true }));
        return !spentBudget(record, Date.now());
      },
      note: (text) => safely(() => lane.journal.emit({ type: "note", text, typed: true })),
      guard: (call) =>
        loadGuard(lane)
          .then((guard) => guard(call))
          .catch((error) => (fail(error), `The loop is ending: ${messageOf(error)}`)),
    });
    if (reply.kind !== "replied") show({ kind: "error", text: "detail" in reply ? reply.detail : "It was cut off." });
    return { reply, timedOut: turn.signal.aborted };
  } catch (error) {
    show({ kind: "error", text: messageOf(error) });
    return failed("Could not send the prompt", error);
  } finally {
    safely(watch.end);
    cancelTimeout();
    clearInterval(steering);
    control.signal.removeEventListener("abort", abort);
  }
}
