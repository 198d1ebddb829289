import type { ListName } from "../../core/journal/job.ts";
import type { TaskState } from "../../core/project/task.ts";
import { parseList, withEdits } from "../list-file.ts";

/**
 * `ours` with the ticks that turned `base` into `theirs`. Git takes a tick and a new task on the next line for a conflict.
 * Undefined when `theirs` has any other change, or `ours` has lost a ticked task.
 */
export async function carryMarks(
  name: ListName,
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
): Promise<Uint8Array | undefined> {
  const statesIn = async (bytes: Buffer) =>
    new Map<string, TaskState>((await parseList({ ...name, bytes })).entries.map(({ task }) => [task.key, task.state]));
  const before = await statesIn(base);
  const changed = new Map([...(await statesIn(theirs))].filter(([key, state]) => before.get(key) !== state));
  async function marked(bytes: Buffer): Promise<Uint8Array | undefined> {
    const document = await parseList({ ...name, bytes });
    const entries = document.entries.filter(({ task }) => changed.has(task.key));
    if (entries.length < changed.size) return undefined;
    const edits = entries.flatMap((entry) => {
      const state = changed.get(entry.task.key);
      return state === "done" || state === "failed" || state === "open"
        ? document.mark(entry, state, { now: new Date() }).edits
        : [];
    });
    return withEdits(bytes, edits);
  }
  return theirs.equals((await marked(base)) ?? Buffer.of()) ? marked(ours) : undefined;
}
