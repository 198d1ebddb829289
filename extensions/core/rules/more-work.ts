// What the user gives a loop to do after it has begun: tasks that they reopen or add, and follow-ups to a job.
import type { TaskTally } from "../journal/iteration.ts";
import type { LoopRecord } from "../journal/record.ts";
import { MAX_ITERATIONS } from "../journal/settings.ts";
import { type Note, waitingNotes } from "../journal/talk.ts";

const ITERATIONS_FOR_EACH = 3;

/** The notes that a job with no list must still go on with. */
export function followUps({ mode, talk }: Pick<LoopRecord, "mode" | "talk">): Note[] {
  return mode === "plain" || mode === "plan" ? waitingNotes(talk).filter(({ task }) => !task) : [];
}

/** Undefined if there is nothing to raise it for. */
export function capWithRoomFor({ job, hasNewCap }: LoopRecord, pieces: number): number | undefined {
  if (pieces === 0 || hasNewCap) return undefined;
  return Math.min(MAX_ITERATIONS, job.settings.maxIterations + pieces * ITERATIONS_FOR_EACH);
}

/** How many tasks were added or reopened since the loop last read its list. */
export function tasksGained({ lastTally: before }: LoopRecord, now?: TaskTally): number {
  if (!before || !now) return 0;
  const added = now.total - before.total;
  const settled = ({ done, failed = 0 }: TaskTally) => done + failed;
  // A finished task that was deleted is none that was reopened.
  return Math.max(0, added, added + settled(before) - settled(now));
}
