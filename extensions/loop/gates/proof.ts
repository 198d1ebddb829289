// Says what work that has passed its other gates lets us claim.
import { messageOf } from "../../core/input/refusal.ts";
import type { Evidence } from "../../core/journal/iteration.ts";
import type { Judgement } from "../../core/journal/judgement.ts";
import { type AgentsRun, keptWork } from "../../core/journal/runs.ts";
import type { SnapshotId } from "../../core/journal/snapshot.ts";
import { wasAsked } from "../../core/rules/asking.ts";
import { cannotTell, disputed } from "../../core/rules/judge.ts";
import { load } from "../../system/load.ts";
import { withoutBookkeeping } from "../../tree/bookkeeping.ts";
import type { Lane } from "../lane.ts";
import type { Gate } from "./gate.ts";
import { judgementBefore } from "./rounds.ts";

/** The work that a candidate adds to. */
export interface Earlier {
  runs: readonly AgentsRun[];
  /** The number of the first iteration of this go at it. */
  first: number;
}

/** It never fails, since honest refactorings and docs cannot be proven. With nothing `earlier`, only a dispute is noted. */
export const proofGate = (lane: Lane, when: Gate["when"], earlier: () => Earlier | undefined): Gate => ({
  name: "proof",
  when,
  async judge({ snapshot, work }, soFar) {
    const given = earlier();
    if (!given && !soFar.disputes) return { status: "passed" };
    const runs = [...(given?.runs ?? []), ...(work ? [work] : [])];
    const judgement = await judgeWork(lane, snapshot, soFar, { runs, first: given?.first ?? 1 });
    const removes = lane.state.task ? await removedBy(lane, snapshot, runs) : [];
    return { status: "passed", evidence: { judgement: removes.length > 0 ? { ...judgement, removes } : judgement } };
  },
});

async function removedBy(lane: Lane, now: SnapshotId, runs: readonly AgentsRun[]): Promise<string[]> {
  const { removedProofs } = await load(() => import("../proof/removed.ts"));
  // Like the proof itself, this never holds work up.
  return removedProofs(lane, now, runs).catch(() => []);
}

/** All that the loop has left in place. */
export function workOnJob({ record }: Lane): Earlier {
  return { runs: withoutBookkeeping(record.job, keptWork(record)), first: 1 };
}

export async function judgeWork(
  lane: Lane,
  now: SnapshotId,
  evidence: Evidence,
  { runs, first }: Earlier,
): Promise<Judgement> {
  if (evidence.disputes) return disputed(evidence.disputes);
  const { record, state } = lane;
  const { prove } = await load(() => import("../proof/prove.ts"));
  const handsOn = record.mode === "plain" || state.task !== undefined;
  const mayAsk = handsOn && !wasAsked(lane.journal) && !runs.some(({ concern, followsUp }) => concern ?? followsUp);
  const isJob = record.mode !== "tasks";
  const earlier = judgementBefore(lane);
  const ownBefore = (earlier && record.judging.ownFailures.get(state.task!.key)) ?? state.task?.ownBefore;
  const claim = { now, runs, first, evidence, ownBefore, earlier, isJob, mayAsk };
  return prove(lane, claim).catch((error) => cannotTell(`its proof failed: ${messageOf(error)}`));
}
