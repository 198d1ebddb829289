// A round is the work on a task up to its acceptance. The task has another after a note, or when it is asked for proof.
import type { LoopRecord } from "../journal/record.ts";
import { type AgentsRun, type Run, agentsRuns, keptRuns } from "../journal/runs.ts";

/** One name for a task, however the agent has reworded it. */
export const firstKeyOf = ({ rewordings }: LoopRecord, key: string) => rewordings.get(key) ?? key;

export const isOnTask = (record: LoopRecord, { task }: Pick<Run, "task">, key: string) =>
  task !== undefined && firstKeyOf(record, task.key) === firstKeyOf(record, key);

/** The runs of the rounds that ended before the iteration `next`. By default only those that are still in place. */
export function earlierRounds(
  record: LoopRecord,
  key: string,
  next: number,
  places: readonly Run["place"][] = ["in"],
): AgentsRun[] {
  const own = keptRuns(record).filter((run) => run.number < next && isOnTask(record, run, key));
  const accepted = own.findLastIndex(({ work }) => work?.task?.verdict === "done");
  return agentsRuns(own.slice(0, accepted + 1).filter(({ place }) => places.includes(place)));
}
