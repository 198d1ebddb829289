// New tasks in a list. Every edit is read back, since a task's own words could mean something in its format.
import { Refusal } from "../../core/input/refusal.ts";
import type { Task } from "../../core/project/task.ts";
import type { Edit } from "../../text/edits.ts";
import { oneLine, plain } from "../../text/text.ts";
import type { TaskEntry } from "../document.ts";
import { type ListSource, parseList, withEdits } from "../list-file.ts";
import { TASK_NUMBER } from "../markdown/syntax.ts";
import { isOpen } from "../pick.ts";

interface Added {
  bytes: Uint8Array;
  task: Task;
}

/** Two tasks with these words are one, whatever numbers they were given. */
export const wordsOf = ({ title }: Task) =>
  title.replace(TASK_NUMBER, "").replaceAll("**", "").normalize().toLowerCase();

/**
 * The first line of `text` is the title. If the list has a task of that title, that is returned and no byte changes, so
 * adding can be done again after a crash. Throws a Refusal when the list cannot hold the text as one open task.
 */
export async function withTask(source: ListSource, text: string, id?: Task["id"]): Promise<Added & { isNew: boolean }> {
  const [first = "", ...rest] = plain(text)
    .trim()
    .split(/\r\n?|\n/);
  const title = oneLine(first).replace(/^(?:[-*+] )?\[ \] /, "");
  const document = await parseList(source);
  for (const edit of document.additions({ title, details: rest.join("\n").trim(), id })) {
    const added = await withOneMore(source, [edit]);
    if (!added || !isOpen(added.task)) continue;
    const namesake = document.entries.find(({ task }) => wordsOf(task) === wordsOf(added.task));
    return namesake ? { bytes: source.bytes, task: namesake.task, isNew: false } : { ...added, isNew: true };
  }
  throw new Refusal(`${source.file} cannot hold "${oneLine(title, 80)}" as one open task. Word it another way.`);
}

/**
 * With a task of another version of the list, as it is written there, after `previous` or else under its headings.
 * Undefined if it does not fit.
 */
export async function withCopyOf(
  source: ListSource,
  entry: TaskEntry,
  previous?: TaskEntry,
): Promise<Added | undefined> {
  const document = await parseList(source);
  const last = document.entries.findLast(({ section }) => section === entry.section) ?? document.entries.at(-1);
  const ways = [
    !previous && document.underItsHeadings?.(entry),
    last && document.reinsert(entry, previous ?? last, undefined),
  ];
  for (const edits of ways) {
    const added = edits && (await withOneMore(source, edits));
    if (added && added.task.state === entry.task.state) return added;
  }
  return undefined;
}

/** Undefined unless these edits add one task, and leave the others as they read. */
async function withOneMore(source: ListSource, edits: Edit[]): Promise<Added | undefined> {
  const reading = ({ task: { key, title, state, details } }: TaskEntry) => JSON.stringify([key, title, state, details]);
  const before = new Set((await parseList(source)).entries.map(reading));
  const bytes = withEdits(source.bytes, edits);
  const { entries = [] } = (await parseList({ ...source, bytes }).catch(() => undefined)) ?? {};
  const fresh = entries.filter((entry) => !before.has(reading(entry)));
  return fresh.length === 1 && entries.length === before.size + 1 ? { bytes, task: fresh[0]!.task } : undefined;
}
