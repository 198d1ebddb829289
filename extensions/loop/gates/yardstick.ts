// Passing checks count only if they pass on the yardstick as the user left it. docs/verified.md has the rules.
import { isConfigName, isYardstickName } from "../../checks/yardstick/overlay.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import { type Evidence, type Footprint, resultsIn } from "../../core/journal/iteration.ts";
import { standingOf } from "../../core/journal/lanes.ts";
import type { Dispute } from "../../core/journal/review.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { isReadInFull, judgedRun } from "../../core/rules/by-name.ts";
import {
  agentsEdits,
  editsAfter,
  failedOnSameFiles,
  iterationsSince,
  originOf,
  originsOfMended,
  testsAtOrigin,
} from "../../core/rules/origin.ts";
import { worseScore } from "../../core/rules/ranking.ts";
import { covers } from "../../git/paths.ts";
import { unsavedIn } from "../../git/snapshot/unsaved.ts";
import { someOf } from "../../text/text.ts";
import {
  type AgentsWork,
  onOriginalYardstick,
  passesOnlyWith,
  shown,
  suppressed,
  workOf,
} from "../../tree/disputes.ts";
import type { Lane } from "../lane.ts";
import type { Candidate, Gate } from "./gate.ts";
import { testsOfEarlierRounds, withoutEarlierRounds } from "./rounds.ts";

type Found = { disputes: Dispute[]; score?: number };

/** It never fails: a dispute is for the next gate, or the mode, to settle. */
export const yardstickGate = (lane: Lane, when: Gate["when"]): Gate => ({
  name: "yardstick",
  when,
  judge: async (candidate, soFar) => ({ status: "passed", evidence: await findDisputes(lane, candidate, soFar) }),
});

export async function findDisputes(lane: Lane, candidate: Candidate, soFar: Evidence): Promise<Partial<Evidence>> {
  const { record, state, standing } = lane;
  // The agent has only answered, so the checks need not run again.
  if (
    standing.disputes &&
    candidate.work?.worked === false &&
    state.latest?.task?.verdict !== "done" &&
    soFar.score === undefined
  )
    return { disputes: standing.disputes };

  // A red check has let the task through, and still speaks for the tests that pass in it.
  const red = state.task ? soFar.checks.filter((result) => isReadInFull(judgedRun(result))) : [];
  const all = [...red, ...resultsIn(soFar).filter(({ passed }) => passed)];
  // A check that could not judge earlier tasks has an earlier origin than the rest.
  const groupOf = (result?: CheckResult) =>
    `${originOf(record, result?.command)} ${result?.without ? result.command : ""}`;
  const groups = new Map<string, CheckResult[]>(soFar.score === undefined ? [] : [[groupOf(), []]]);
  for (const result of new Map(all.map((result) => [result.command, result])).values())
    groups.set(groupOf(result), [...(groups.get(groupOf(result)) ?? []), result]);
  const disputes = new Map<string, Dispute>();
  let { score } = soFar;
  for (const results of groups.values()) {
    const found = await judgeGroup(lane, candidate, results, score);
    for (const dispute of found.disputes) disputes.set(dispute.text, dispute);
    score = found.score;
  }
  return { score, disputes: disputes.size > 0 ? [...disputes.values()] : undefined };
}

/** `results` are from the agent's yardstick, and share their origin. */
async function judgeGroup(lane: Lane, candidate: Candidate, results: CheckResult[], score?: number): Promise<Found> {
  const { tree, record, settings } = lane;
  const command = results[0]?.command;
  const work = await wholeWork(lane, candidate, command);
  const { disputes, changed, scored } = await onOriginalYardstick(tree, work, results, {
    run: (check) => lane.command(check, "original"),
    testsBefore(check) {
      const atOrigin = testsAtOrigin(record, check);
      return atOrigin && atOrigin - testsOfEarlierRounds(lane, check);
    },
    scoring: score === undefined ? undefined : settings.score,
  });
  for (const result of results) {
    if (!disputes.some((dispute) => dispute.command === result.command))
      disputes.push(...(await mendedByEditing(lane, candidate, result)));
    if (result.passed)
      disputes.push(...passesUnchanged(lane, candidate, result), ...(await suppressed(tree, work, result)));
  }
  const origin = (iterationsSince(record, command)[0] ?? candidate.work)?.before;
  if (origin && results.length > 0) disputes.push(...unsavedConfig(lane, work, origin));
  if (!scored || score === undefined) return { disputes, score };
  if (scored.exitCode !== 0 || scored.lastNumber === null)
    return { disputes: [...disputes, passesOnlyWith(scored, changed)] };
  const worse = worseScore(score, scored.lastNumber, settings);
  if (worse !== score)
    lane.journal.warn(
      `A score counts as it is without the agent's changes to ${someOf(changed)}. If the job is to change them, allow that with --unprotect.`,
    );
  return { disputes, score: worse };
}

async function wholeWork(lane: Lane, { snapshot, work }: Candidate, command?: string): Promise<AgentsWork> {
  const round = await workOf(lane.tree, snapshot, agentsEdits(lane.record, work, command));
  const original = await withoutEarlierRounds(lane, round.original);
  if (original === round.original) return round;
  return { original, now: snapshot, changes: await lane.tree.changes(original, snapshot) };
}

/** It takes a run only if an earlier task has changed the yardstick while a test failed that passes now. */
async function mendedByEditing(lane: Lane, candidate: Candidate, result: CheckResult): Promise<Dispute[]> {
  const { tree, record } = lane;
  const latest = agentsEdits(record, candidate.work, result.command);
  const disputes: Dispute[] = [];
  for (const [origin, only] of originsOfMended(record, result)) {
    const edits = editsAfter(origin, record, candidate.work);
    const found = await onOriginalYardstick(tree, await workOf(tree, candidate.snapshot, edits), [result], {
      run: (check) => lane.command(check, "original"),
      testsBefore: () => undefined,
      isDue: (changed) => changed.some((path) => edits.get(path) !== latest.get(path)),
      only,
    });
    disputes.push(...found.disputes);
  }
  return disputes;
}

// The reasons to doubt a passing check that only a running loop has. The others are in `tree/disputes.ts`.

function passesUnchanged({ record, tree }: Lane, { work, snapshot }: Candidate, { command }: CheckResult): Dispute[] {
  const text = `${shown(command)} failed before and passes now, though no saved file has changed.`;
  const worked = ({ changes, nested }: Footprint) => nested !== undefined || tree.workIn(changes).length > 0;
  // At a baseline the user may have mended it, so only what was already disputed stays so.
  const stands = work
    ? !worked(work) && failedOnSameFiles(record, command, worked)
    : snapshot === record.snapshot && standingOf(tree.journal).disputes?.some((dispute) => dispute.text === text);
  return stands ? [{ kind: "no-change", command, paths: [], text }] : [];
}

/** Configuration that is new and ignored is in no snapshot, so it cannot be taken out for a run. */
function unsavedConfig({ tree }: Lane, { now }: AgentsWork, origin: SnapshotId): Dispute[] {
  const { place } = tree.workspace;
  const earlier = unsavedIn(place, origin);
  const isNewConfig = (path: string) =>
    isConfigName(path) && isYardstickName(tree.rules, path) && !covers(earlier, path);
  const paths = [...unsavedIn(place, now)].filter(isNewConfig);
  const text = `New configuration that git ignores may decide the checks: ${someOf(paths)}.`;
  return paths.length > 0 ? [{ kind: "unsaved", paths, text }] : [];
}
