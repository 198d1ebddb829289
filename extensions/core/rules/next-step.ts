// What the driver does next. It is asked again after every step.
import type { Iteration } from "../journal/iteration.ts";
import type { Ending } from "../journal/outcome.ts";
import type { LoopRecord } from "../journal/record.ts";
import type { SnapshotId } from "../journal/snapshot.ts";
import { canWaitForProof } from "./asking.ts";
import { decide } from "./decide.ts";

/** What the journal does not say. */
interface Circumstances {
  now: number;
  /** The loop was told to end at once, or after the iterations under way. */
  interruption?: Ending;
  stopping?: Ending;
  isPaused?: boolean;
  /** The user has given a strike or a reset that no iteration has heard of. */
  unheard?: boolean;
  /** Accepted work that is due for a second round. */
  unproven?: Iteration;
  /** Unset in a loop without workers. */
  workers?: { isBusy: boolean; isInSecondRound: boolean };
}

type NextStep =
  | { kind: "end"; ending: Ending }
  /** For a worker to finish, with nothing new started. With `cutOff`, the work under way is no longer needed. */
  | { kind: "wait"; cutOff?: Ending }
  /** What differs from `since` is the user's. By default that is the files as the loop last saw them. */
  | { kind: "baseline"; since?: SnapshotId }
  | { kind: "pause" }
  | { kind: "iterate"; unproven?: Iteration };

export function nextStep(record: LoopRecord, circumstances: Circumstances): NextStep {
  const { now, interruption, stopping, isPaused, unheard, workers } = circumstances;
  const decided = decide(record, now, unheard);
  const mayAskForProof = !interruption && !stopping && !unheard && canWaitForProof(record, decided);
  const unproven = mayAskForProof && !workers?.isInSecondRound ? circumstances.unproven : undefined;
  const reached = mayAskForProof && (unproven || workers?.isInSecondRound) ? undefined : decided;
  const isComplete = reached?.outcome === "complete";
  const ending = isComplete ? reached : (interruption ?? reached ?? stopping);

  if (workers?.isBusy && (ending || isPaused))
    return { kind: "wait", cutOff: ending?.outcome === "complete" ? ending : undefined };
  if (ending) return { kind: "end", ending };
  const { onOtherBranch, latest } = record.main;
  if (onOtherBranch || latest?.usersPaths)
    return { kind: "baseline", since: latest?.discarded && !workers ? latest.before : undefined };
  return isPaused ? { kind: "pause" } : { kind: "iterate", unproven };
}
