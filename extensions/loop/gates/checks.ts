// The gates that say how the job stands, with or without a claim.
import { newlySkipped } from "../../checks/protection.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { asksAboutDispute } from "../../core/rules/asking.ts";
import { failureNames, judgedRun, resultBeforeTask, resultOf } from "../../core/rules/by-name.ts";
import { checksHold } from "../../core/rules/ranking.ts";
import { oneLine, wholeCommand } from "../../core/text/text.ts";
import { adviceOnSkip } from "../../prompt/feedback.ts";
import { runOn } from "../../tree/run-on.ts";
import type { Loop } from "../loop.ts";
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
export const checksGate = (loop: Loop, { known, weigh }: ChecksOptions = {}): Gate => ({
  name: "checks",
  when: "always",
  async judge(candidate) {
    const checks: CheckResult[] = [];
    let reason: string | undefined;
    const taken = known ?? (isAnswer(loop, candidate) ? loop.standing.checks.filter(({ passed }) => passed) : []);
    for (const command of checkCommands(loop.settings)) {
      const found = resultOf(taken, command);
      const earlier = candidate.judgedBefore ? loop.standing.checks : [];
      const run = found ?? (await pastOldFailures(loop, candidate, await runCheck(loop, command, earlier)));
      const isWeighed = weigh && !found && !loop.control.interruption;
      const { result, fault }: Weighed = run.passed
        ? { result: run }
        : isWeighed
          ? await weigh(run, candidate)
          : failsNow(run);
      if (loop.control.interruption) break;
      checks.push(result);
      reason ??= fault;
    }
    return verdict(reason, { evidence: { checks } });
  },
});

/** The agent was asked about its changes to the tests, and has only answered. Other disputes may be about unsaved files. */
function isAnswer({ standing, worker }: Loop, { judgedBefore }: Candidate): boolean {
  const isAboutTests = standing.disputes?.every(({ kind }) => kind === "fails");
  return Boolean(judgedBefore && isAboutTests) && asksAboutDispute(standing) && worker === undefined;
}

/** `earlier` are the results on these very same files. */
async function runCheck(loop: Loop, command: string, earlier: readonly CheckResult[]): Promise<CheckResult> {
  const result = await loop.command(command);
  const last = resultOf(earlier, command);
  if (!last || last.passed === result.passed || loop.control.interruption) return result;
  const again = await loop.command(command);
  loop.journal.warn(`${wholeCommand(command)} is flaky: its verdict changed while the files did not.`);
  return { ...again, flaky: true, flakyTests: failureNames(last.passed ? result : last) };
}

/** A list's tasks are accepted beside old failures, so the tests behind those must run too. Only a claim is worth that. */
export async function pastOldFailures(loop: Loop, { work }: Candidate, result: CheckResult): Promise<CheckResult> {
  const { command } = result;
  if (loop.record.mode !== "tasks" || (loop.state.task && work?.claimed === false) || loop.control.interruption)
    return result;
  const before = work && (resultBeforeTask(loop.journal, command) ?? resultOf(loop.standing.checks, command));
  return runOn(loop.tree, result, { run: () => loop.command(command, "further"), before: before && judgedRun(before) });
}

export const skipsGate = ({ tree }: Loop): Gate => ({
  name: "skips",
  when: "always",
  async judge({ originals, snapshot }) {
    const skipped = await newlySkipped(tree.workspace, tree.rules, originals, snapshot);
    const objections = skipped.map(({ path, line }) => adviceOnSkip(tree.inProject(path), line));
    return verdict(skipped.length > 0 && "a test was skipped.", { evidence: { objections } });
  },
});

/** It never fails: what a score is worth is for the mode to say. */
export const scoreGate = (loop: Loop): Gate => ({
  name: "score",
  when: "always",
  async judge(_candidate, soFar) {
    const { settings } = loop;
    if (!settings.score || !checksHold(soFar, settings)) return { status: "passed" };
    const { exitCode, lastNumber, headline } = await loop.command(settings.score, "score");
    if (exitCode === 0 && lastNumber !== null) return { status: "passed", evidence: { score: lastNumber } };
    if (!loop.control.interruption)
      loop.journal.warn(`${settings.score} gave no score: ${exitCode === 0 ? "it printed no number" : headline}`);
    return { status: "passed" };
  },
});
