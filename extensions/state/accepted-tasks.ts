import type { LoopRecord } from "../core/journal/record.ts";
import { orUndefined } from "../system/errors.ts";
import { loopIds, readLoop } from "./journal.ts";

const LOOPS_LOOKED_AT = 20;

export function acceptedIn({ iterations }: LoopRecord): string[] {
  return iterations.flatMap(({ task }) => (task?.verdict === "done" ? [task.key] : []));
}

/** The keys of the tasks that recent loops accepted in this list. */
export function acceptedLately(home: string, file: string): string[] {
  return loopIds(home)
    .slice(-LOOPS_LOOKED_AT)
    .flatMap((id) => {
      const record = orUndefined(() => readLoop(home, id));
      return record?.job.tasksFile === file ? acceptedIn(record) : [];
    });
}
