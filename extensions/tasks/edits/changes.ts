// What the user's notes and new tasks do to a list.
import { messageOf } from "../../core/input/refusal.ts";
import type { TaskName } from "../../core/journal/events.ts";
import { type Talk, notedTasks } from "../../core/journal/talk.ts";
import { type ListSource, parseList, withEdits } from "../list-file.ts";
import { withTask } from "./add.ts";

/** `added` are the texts that this has dealt with, and `faults` say which of them the list cannot hold. It writes nothing. */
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
      const result = await withTask({ ...source, bytes }, text);
      const { key, id, title } = result.task;
      bytes = result.bytes;
      added.push({ text, task: { key, id, title } });
    } catch (error) {
      faults.push(`Your new task was not added. ${messageOf(error)} It was: ${text}`);
      added.push({ text });
    }
  }
  return { bytes, added, faults };
}
