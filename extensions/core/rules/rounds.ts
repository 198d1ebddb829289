// A round is the work on a task up to its acceptance. The task has another after a note, or when it is asked for proof.
import type { LoopRecord } from "../journal/record.ts";
import { type AgentsRun, type Run, agentsRuns, keptRuns } from "../journal/runs.ts";

/** One name for a task, however the agent has reworded it. */
export const firstKeyOf = ({ rewordings }: LoopRecord, key: string) => rewordings.get(key) ?? key;

/** The runs of the rounds that ended before the iteration `next`. By default only those that are still in place. */
export function earlierRounds(
  record: LoopRecord,
  key: string,
  next: number,
  places: readonly Run["place"][] = ["in"],
): AgentsRun[] {
  const own = record.iterations
    .slice(0, next - 1)
    .filter(({ task }) => task && firstKeyOf(record, task.key) === firstKeyOf(record, key));
  const accepted = own.findLastIndex(({ task }) => task?.verdict === "done");
  const numbers = new Set(own.slice(0, accepted + 1).map(({ number }) => number));
  return agentsRuns(keptRuns(record).filter(({ number, place }) => numbers.has(number) && places.includes(place)));
}
