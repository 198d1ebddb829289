// What the user's notes and new tasks do to a list.
import { messageOf } from "../../core/input/refusal.ts";
import type { TaskName } from "../../core/journal/iteration.ts";
import { type Talk, notedTasks } from "../../core/journal/talk.ts";
import { oneLine } from "../../text/text.ts";
import { nextId } from "../document.ts";
import { type ListSource, parseList, tasksIn, withEdits } from "../list-file.ts";
import { withTask } from "./add.ts";

/** `added` are the texts that this has dealt with, and `faults` say which of them the list cannot hold as promised. It writes nothing. */
export async function withChanges(source: ListSource, talk: Talk) {
  const document = await parseList(source);
  const noted = notedTasks(talk);
  const reopening = document.entries
    .filter(({ task: { key, state } }) => noted.has(key) && (state === "done" || state === "failed"))
    .flatMap((entry) => document.mark(entry, "open", { now: new Date() }).edits);
  let bytes = withEdits(source.bytes, reopening);

  const added: { text: string; task?: TaskName }[] = [];
  const faults: string[] = [];
  for (const [text, state] of talk.added) {
    if (state === "listed") continue;
    try {
      const result = await withTask({ ...source, bytes }, text, await idFor({ ...source, bytes }, talk, text));
      const { key, id, title } = result.task;
      const promised = talk.promised.get(text) ?? id;
      if (promised !== id)
        faults.push(
          `Your new task "${oneLine(title, 80)}" has the id ${id}, since another task has taken ${promised}.`,
        );
      bytes = result.bytes;
      added.push({ text, task: { key, id, title } });
    } catch (error) {
      faults.push(`Your new task was not added. ${messageOf(error)} It was: ${text}`);
      added.push({ text });
    }
  }
  return { bytes, added, faults };
}

/** The id that it was promised. If another task has taken that, one that none was promised. */
async function idFor(list: ListSource, { promised }: Talk, text: string) {
  const id = promised.get(text);
  if (id === undefined || id === null) return undefined;
  const ids = (await tasksIn(list)).map((task) => task.id);
  return ids.includes(id) ? nextId([...ids, ...promised.values()]) : id;
}
