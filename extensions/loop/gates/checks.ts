// The gates that say how the job stands, with or without a claim.
import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import { failureNames, judgedRun, resultBeforeTask, resultOf } from "../../core/rules/by-name.ts";
import { checksHold } from "../../core/rules/ranking.ts";
import { oneLine, wholeCommand } from "../../text/text.ts";
import { runOn } from "../../tree/run-on.ts";
import type { Lane } from "../lane.ts";
import { type Candidate, type Gate, verdict } from "./gate.ts";

/** A check's result as it is stored, and why it fails the gate, if it does. */
export interface Weighed {
  result: CheckResult;
  fault?: string;
}

interface ChecksOptions {
  /** Results on these very files, which are taken as they are. */
  known?: readonly CheckResult[];
  /** Says what a red check means. By default it fails the gate. */
  weigh?: (result: CheckResult, candidate: Candidate) => Promise<Weighed>;
}

export const failsNow = (result: CheckResult): Weighed => ({
  result,
  fault: `${oneLine(wholeCommand(result.command), 200)} passed before it, and fails now.`,
});

/** Every `--check` and `--until`. */
export const checksGate = (lane: Lane, { known, weigh }: ChecksOptions = {}): Gate => ({
  name: "checks",
  when: "always",
  async judge(candidate) {
    const checks: CheckResult[] = [];
    let reason: string | undefined;
    const taken = known ?? (isAnswer(lane, candidate) ? lane.standing.checks.filter(({ passed }) => passed) : []);
    for (const command of checkCommands(lane.settings)) {
      const found = resultOf(taken, command);
      const earlier = candidate.judgedBefore ? lane.standing.checks : [];
      const run = found ?? (await pastOldFailures(lane, candidate, await runCheck(lane, command, earlier)));
      const isWeighed = weigh && !found && !lane.control.interruption;
      const { result, fault }: Weighed = run.passed
        ? { result: run }
        : isWeighed
          ? await weigh(run, candidate)
          : failsNow(run);
      if (lane.control.interruption) break;
      checks.push(result);
      reason ??= fault;
    }
    return verdict(reason, { evidence: { checks } });
  },
});

/** The agent was asked about its changes to the tests, and has only answered. Other disputes may be about unsaved files. */
function isAnswer({ standing, worker }: Lane, { judgedBefore }: Candidate): boolean {
  const isAboutTests = standing.disputes?.every(({ kind }) => kind === "fails");
  return Boolean(judgedBefore && isAboutTests) && asksAboutDispute(standing) && worker === undefined;
}

/** `earlier` are the results on these very same files. */
async function runCheck(lane: Lane, command: string, earlier: readonly CheckResult[]): Promise<CheckResult> {
  const result = await lane.command(command);
  const last = resultOf(earlier, command);
  if (!last || last.passed === result.passed || lane.control.interruption) return result;
  const again = await lane.command(command);
  lane.journal.warn(`${wholeCommand(command)} is flaky: its verdict changed while the files did not.`);
  return { ...again, flaky: true, flakyTests: failureNames(last.passed ? result : last) };
}

/** A list's tasks are accepted beside old failures, so the tests behind those must run too. Only a claim is worth that. */
export async function pastOldFailures(lane: Lane, { work }: Candidate, result: CheckResult): Promise<CheckResult> {
  const { command } = result;
  if (lane.record.mode !== "tasks" || (lane.state.task && work?.claimed === false) || lane.control.interruption)
    return result;
  const before = work && (resultBeforeTask(lane.journal, command) ?? resultOf(lane.standing.checks, command));
  return runOn(lane.tree, result, { run: () => lane.command(command, "further"), before: before && judgedRun(before) });
}

/** It never fails: what a score is worth is for the mode to say. */
export const scoreGate = (lane: Lane): Gate => ({
  name: "score",
  when: "always",
  async judge(_candidate, soFar) {
    const { settings } = lane;
    if (!settings.score || !checksHold(soFar, settings)) return { status: "passed" };
    const { exitCode, lastNumber, headline } = await lane.command(settings.score, "score");
    if (exitCode === 0 && lastNumber !== null) return { status: "passed", evidence: { score: lastNumber } };
    if (!lane.control.interruption)
      lane.journal.warn(`${settings.score} gave no score: ${exitCode === 0 ? "it printed no number" : headline}`);
    return { status: "passed" };
  },
});
