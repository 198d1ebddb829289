// Git merges a list by its lines: a tick beside a new task is a conflict, and a task that both sides added may be doubled.
import type { ListName } from "../../core/journal/job.ts";
import { parseList, withEdits } from "../list-file.ts";
import { withCopyOf, wordsOf } from "./add.ts";

/**
 * `target` with the new tasks and the ticks that turned `base` into `theirs`, and none of its other edits.
 * Undefined when `target` has lost a task that was ticked, or has no place for a new one.
 */
export async function carryMarks(name: ListName, base: Uint8Array, theirs: Uint8Array, target: Uint8Array) {
  const read = (bytes: Uint8Array) => parseList({ ...name, bytes });
  const before = new Map((await read(base)).entries.map(({ task }) => [task.key, task.state]));
  const { entries } = await read(theirs);
  const ownKeys = new Map([...before.keys()].map((key) => [key, key]));
  let bytes = target;
  for (const [at, entry] of entries.entries()) {
    if (before.has(entry.task.key)) continue;
    const present = (await read(bytes)).entries;
    const twin = present.find(({ task }) => !before.has(task.key) && wordsOf(task) === wordsOf(entry.task));
    const previous = present.find(({ task }) => task.key === ownKeys.get(entries[at - 1]?.task.key ?? ""));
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
