// The tasks that a user adds to their own copy of a list while a loop works on another.
import type { TaskEntry } from "../document.ts";
import { type ListSource, parseList } from "../list-file.ts";
import { isOpen } from "../pick.ts";
import { wordsOf } from "./add.ts";
import { mostAlike, pairVersions } from "./pairing.ts";

/** `base` is what both copies began as, and `taken` are the keys of those that the loop has had. */
export async function addedToOwnCopy(
  own: ListSource,
  base: Uint8Array,
  taken: readonly string[],
): Promise<TaskEntry[]> {
  const { entries: before } = await parseList({ ...own, bytes: base });
  const { entries: now } = await parseList(own);
  const titles = new Set(now.map(({ task }) => wordsOf(task)));
  // That is another plan, whose ids may well be the same.
  if (before.filter(({ task }) => titles.has(wordsOf(task))).length < before.length / 2) return [];

  const pairs = pairVersions(before, now, undefined);
  const old = new Set(pairs.values());
  const added = new Set(
    now.filter((entry) => !old.has(entry) && isOpen(entry.task) && !taken.includes(entry.task.key)),
  );
  // A task with no id is known by its title, so one that was reworded looks like one lost and one added.
  const lost = [
    ...before.filter((entry) => !pairs.has(entry)).map(({ task }) => task.key),
    ...taken.filter((key) => !now.some(({ task }) => task.key === key)),
  ];
  for (const title of lost) {
    const nameless = [...added].filter(({ task }) => task.id === null);
    const reworded = mostAlike(title, nameless, ({ task }) => task.title);
    if (reworded) added.delete(reworded);
  }
  return [...added];
}
