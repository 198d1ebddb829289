// The gates that say how the job stands, with or without a claim.
import { newlySkipped } from "../../checks/protection.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { checkCommands } from "../../core/journal/job.ts";
import { checksHold } from "../../core/rules/ranking.ts";
import { oneLine, wholeCommand } from "../../core/text/text.ts";
import { adviceOnSkip } from "../../prompt/feedback.ts";
import type { Loop } from "../loop.ts";
import { type Gate, verdict } from "./gate.ts";

/** Every `--check` and `--until`. One that is `excused` may fail without failing the gate. */
export const checksGate = (loop: Loop, excused: () => readonly string[] = () => []): Gate => ({
  name: "checks",
  when: "always",
  async judge({ judgedBefore }) {
    const checks: CheckResult[] = [];
    for (const command of checkCommands(loop.settings)) {
      const result = await runCheck(loop, command, judgedBefore ? loop.record.standing.checks : []);
      if (loop.control.interruption) break;
      checks.push(result);
    }
    const broken = checks.find(({ passed, command }) => !passed && !excused().includes(command));
    return verdict(broken && `${oneLine(wholeCommand(broken.command), 200)} passed before it, and fails now.`, {
      evidence: { checks },
    });
  },
});

/** `earlier` are the results on these very same files. */
async function runCheck(loop: Loop, command: string, earlier: readonly CheckResult[]): Promise<CheckResult> {
  const result = await loop.command(command);
  const last = earlier.find((check) => check.command === command);
  if (!last || last.passed === result.passed || loop.control.interruption) return result;
  const again = await loop.command(command);
  loop.journal.warn(`${wholeCommand(command)} is flaky: its verdict changed while the files did not.`);
  return { ...again, flaky: true };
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
