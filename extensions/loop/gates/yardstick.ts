// Passing checks count only if they pass on the yardstick as the user left it. docs/verified.md has the rules.
import { overlayFor } from "../../checks/yardstick/overlay.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Evidence } from "../../core/journal/events.ts";
import type { Dispute } from "../../core/journal/review.ts";
import { agentsEdits, iterationsSince } from "../../core/rules/origin.ts";
import { worseScore } from "../../core/rules/ranking.ts";
import { someOf } from "../../core/text/text.ts";
import { withOverlay } from "../../tree/overlay.ts";
import type { Loop } from "../loop.ts";
import { type AgentsWork, fewerTests, passesUnchanged, shown, suppressed, unsavedConfig } from "./disputes.ts";
import type { Candidate, Gate } from "./gate.ts";

type Found = { disputes: Dispute[]; score?: number };

/** It never fails: a dispute is for the next gate, or the mode, to settle. */
export const yardstickGate = (loop: Loop, when: Gate["when"]): Gate => ({
  name: "yardstick",
  when,
  judge: async (candidate, soFar) => ({ status: "passed", evidence: await findDisputes(loop, candidate, soFar) }),
});

export async function findDisputes(loop: Loop, candidate: Candidate, soFar: Evidence): Promise<Partial<Evidence>> {
  const { record } = loop;
  const { standing, latest } = record;
  // The agent has only answered, so the checks need not run again.
  if (
    standing.disputes &&
    candidate.work?.worked === false &&
    latest?.task?.verdict !== "done" &&
    soFar.score === undefined
  )
    return { disputes: standing.disputes };

  const all = [...soFar.checks, soFar.verification, ...(soFar.qaChecks ?? [])].flatMap((result) =>
    result?.passed ? [result] : [],
  );
  // A check that was red while earlier tasks were accepted has an earlier origin than the rest.
  const groups = new Map<number, CheckResult[]>(
    soFar.score === undefined ? [] : [[iterationsSince(record).length, []]],
  );
  for (const result of new Map(all.map((result) => [result.command, result])).values()) {
    const age = iterationsSince(record, result.command).length;
    groups.set(age, [...(groups.get(age) ?? []), result]);
  }
  const disputes = new Map<string, Dispute>();
  let { score } = soFar;
  for (const results of groups.values()) {
    const found = await judgeGroup(loop, candidate, results, score);
    for (const dispute of found.disputes) disputes.set(dispute.text, dispute);
    score = found.score;
  }
  return { score, disputes: disputes.size > 0 ? [...disputes.values()] : undefined };
}

/** `results` passed on the agent's yardstick, and share their origin. */
async function judgeGroup(loop: Loop, candidate: Candidate, results: CheckResult[], score?: number): Promise<Found> {
  const { tree, record } = loop;
  const command = results[0]?.command;
  const now = candidate.snapshot;
  const edits = [...agentsEdits(record, candidate.work, command)].filter(([path]) => !tree.isBookkeeping(path));
  const original = await tree.workspace.compose(now, new Map(edits));
  const work = { original, now, changes: await tree.changes(original, now) };
  const found = await onOriginalYardstick(loop, work, results, score);
  for (const result of results)
    found.disputes.push(...passesUnchanged(loop, candidate, result), ...(await suppressed(loop, work, result)));
  const origin = (iterationsSince(record, command)[0] ?? candidate.work)?.before;
  if (origin && results.length > 0) found.disputes.push(...unsavedConfig(loop, work, origin));
  return found;
}

async function onOriginalYardstick(
  loop: Loop,
  work: AgentsWork,
  results: CheckResult[],
  score?: number,
): Promise<Found> {
  const { tree, settings, control } = loop;
  const scoring = score === undefined ? undefined : settings.score;
  const commands = [...results.map(({ command }) => command), ...(scoring ? [scoring] : [])];
  const { changed, targets } = await overlayFor(tree.workspace, tree.rules, commands, work);
  if (changed.length === 0) return { score, disputes: results.flatMap((result) => fewerTests(loop, work, result, [])) };

  const fails = (command: string, how: string): Dispute => ({
    kind: "fails",
    command,
    paths: changed,
    text: `${shown(command)} passes only with the agent's changes to ${someOf(changed)}. Without them: ${how}`,
  });
  return withOverlay(tree, targets, async (notLaid) => {
    if (notLaid.length > 0)
      return {
        score,
        disputes: [
          {
            kind: "unsaved",
            paths: notLaid,
            text: `The checks could not be run with the original of ${someOf(notLaid)}.`,
          },
        ],
      };
    const disputes: Dispute[] = [];
    for (const { command } of results) {
      const result = await loop.command(command, "original");
      if (control.interruption) return { score, disputes };
      disputes.push(...(result.passed ? fewerTests(loop, work, result, changed) : [fails(command, result.headline)]));
    }
    if (!scoring || score === undefined) return { disputes };
    const { exitCode, lastNumber, headline } = await loop.command(scoring, "original");
    if (exitCode !== 0 || lastNumber === null) return { disputes: [...disputes, fails(scoring, headline)] };
    const worse = worseScore(score, lastNumber, settings);
    if (worse !== score)
      loop.journal.warn(
        `A score counts as it is without the agent's changes to ${someOf(changed)}. If the job is to change them, allow that with --unprotect.`,
      );
    return { disputes, score: worse };
  });
}
