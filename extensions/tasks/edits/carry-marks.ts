// Git merges a list by its lines: a tick beside a new task is a conflict, and a task that both sides added may be doubled.
import type { ListName } from "../../core/journal/job.ts";
import { pairUp } from "../../text/pairs.ts";
import type { TaskEntry } from "../document.ts";
import { parseList, withEdits } from "../list-file.ts";
import { withCopyOf, wordsOf } from "./add.ts";
import { mostAlike } from "./pairing.ts";

/**
 * `target` with the new tasks and the ticks that turned `base` into `theirs`, and none of its other edits.
 * Undefined when `target` has lost a task that was ticked, or has no place for a new one.
 * `taken` are the keys in `target` of the tasks that `theirs` got from there.
 */
export async function carryMarks(
  name: ListName,
  base: Uint8Array,
  theirs: Uint8Array,
  target: Uint8Array,
  taken: readonly string[],
) {
  const read = (bytes: Uint8Array) => parseList({ ...name, bytes });
  const before = new Map((await read(base)).entries.map(({ task }) => [task.key, task.state]));
  const { entries } = await read(theirs);
  const ownKeys = new Map([...before.keys()].map((key) => [key, key]));
  const isNew = ({ task }: TaskEntry) => !before.has(task.key);
  const twins = twinsOf(entries.filter(isNew), (await read(target)).entries.filter(isNew), taken);
  let bytes = target;
  for (const [at, entry] of entries.entries()) {
    if (before.has(entry.task.key)) continue;
    const twin = twins.get(entry);
    const above = entries[at - 1]?.task;
    const previous =
      above && String(above.headings) === String(entry.task.headings)
        ? (await read(bytes)).entries.find(({ task }) => task.key === ownKeys.get(above.key))
        : undefined;
    const source = { ...name, bytes };
    const added = twin
      ? { bytes, ...twin }
      : ((await withCopyOf(source, entry, previous)) ?? (await withCopyOf(source, entry)));
    if (!added) return undefined;
    ownKeys.set(entry.task.key, added.task.key);
    bytes = added.bytes;
  }

  const document = await read(bytes);
  const own = new Map(document.entries.map((entry) => [entry.task.key, entry]));
  const edits = [];
  for (const entry of entries.filter(({ task }) => task.state !== (before.get(task.key) ?? "open"))) {
    const same = own.get(ownKeys.get(entry.task.key)!);
    if (!same) return undefined;
    edits.push(...document.restore(same, entry, { state: true, terms: false }));
  }
  return withEdits(bytes, edits);
}

/** Which of the user's new tasks each of the loop's is. One that the loop took from them may have been reworded since. */
function twinsOf(loops: TaskEntry[], users: TaskEntry[], taken: readonly string[]): Map<TaskEntry, TaskEntry> {
  const twins = pairUp(loops, users, [({ task }) => wordsOf(task)]);
  // Of two with one id, the user's came later.
  for (const entry of loops.filter((one) => !twins.has(one)).reverse()) {
    const { id, key, title } = entry.task;
    const paired = new Set(twins.values());
    const free = users.filter((other) => !paired.has(other) && other.task.id === id);
    const twin =
      id === null
        ? taken.includes(key) && mostAlike(title, free, ({ task }) => task.title)
        : free.find(({ task }) => taken.includes(task.key));
    if (twin) twins.set(entry, twin);
  }
  return twins;
}
