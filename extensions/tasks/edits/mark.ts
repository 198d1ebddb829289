import { Refusal } from "../../core/input/refusal.ts";
import type { ListName } from "../../core/journal/job.ts";
import { projectPath } from "../../system/given-path.ts";
import { oneLine } from "../../text/text.ts";
import { AGENT_LIST, type MarkDetails, type MarkedState, SCOREBOARD } from "../document.ts";
import { parseList, readProjectFile, readSource, tasksIn, withEdits, writeIfChanged } from "../list-file.ts";
import { mendedScoreboard } from "./scoreboard.ts";

/**
 * Sets one task's state and changes no other byte, but for the time and reason in `.agent/TASKS.json` and its scoreboard.
 * After a review, pass the key that the review returned. Throws a Refusal when the list is unusable or has no such task.
 * `written` names the files that changed, and `stored` is as in `TaskDocument.mark`.
 */
export async function markTask(
  project: string,
  list: string | ListName,
  key: string,
  state: MarkedState,
  details: MarkDetails,
): Promise<{ written: string[]; stored: boolean }> {
  const { source, bytes, stored } = await markedList(project, list, [key], state, details);
  const written = writeIfChanged(project, source.file, source.bytes, bytes);
  return { written: [...written, ...(await syncScoreboard(project, source.file))], stored };
}

/** What `markTask` would write, for each of these tasks in turn. */
export async function markedList(
  project: string,
  list: string | ListName,
  keys: readonly string[],
  state: MarkedState,
  details: MarkDetails,
) {
  const source = readSource(project, list);
  let { bytes } = source;
  let stored = true;
  for (const key of keys) {
    const document = await parseList({ ...source, bytes });
    const entry = document.entries.find(({ task }) => task.key === key);
    if (!entry) throw new Refusal(`${source.file} has no task "${oneLine(key, 80)}".`);
    const marked = document.mark(entry, state, details);
    bytes = withEdits(bytes, marked.edits);
    stored &&= marked.stored;
  }
  return { source, bytes, stored };
}

/** Makes `.agent/task.md` agree with `.agent/TASKS.json`; does nothing for other lists. Returns the files that changed. */
export async function syncScoreboard(project: string, file: string): Promise<string[]> {
  if (projectPath(project, file) !== AGENT_LIST) return [];
  const tasks = await tasksIn(readSource(project, file));
  const scoreboard = readProjectFile(project, SCOREBOARD);
  return writeIfChanged(project, SCOREBOARD, scoreboard, await mendedScoreboard(scoreboard, tasks));
}
