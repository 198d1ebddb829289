// Writes the user's new tasks into a list that no loop is using.
import { type ListName, listOf } from "../../core/journal/job.ts";
import type { LoopRecord } from "../../core/journal/record.ts";
import { type Talk, startTalk, waitingAdditions } from "../../core/journal/talk.ts";
import { locate } from "../../git/workspace.ts";
import { post } from "../../state/inbox.ts";
import { orUndefined } from "../../system/errors.ts";
import { withChanges } from "../../tasks/edits/changes.ts";
import { syncScoreboard } from "../../tasks/edits/mark.ts";
import { readSource, writeIfChanged } from "../../tasks/list-file.ts";
import { count } from "../../text/text.ts";
import { takeLock } from "../../tree/lock.ts";

/** After any that still wait, so that each has the id that it was promised. False if another command has the files. */
export async function addNow(project: string, name: ListName, talk: Talk, texts: string[]): Promise<boolean> {
  const place = await locate(project);
  const release = orUndefined(() => takeLock(place, { project }));
  if (!release) return false;
  try {
    const list = readSource(project, name);
    const added = new Map([...talk.added, ...texts.map((text) => [text, "waiting"] as const)]);
    const { bytes } = await withChanges(list, { ...talk, notes: [], added });
    writeIfChanged(project, list.file, list.bytes, bytes);
    await syncScoreboard(project, list.file);
    return true;
  } finally {
    release();
  }
}

/** After a merge, the tasks that never reached the loop's list go to the user's own. Returns what to say of that. */
export async function keepAdditions(project: string, { job, talk }: LoopRecord): Promise<string[]> {
  const texts = waitingAdditions(talk);
  if (texts.length === 0 || !job.tasksFile) return [];
  const name = listOf(job);
  const tasks = count(texts.length, "new task");
  // The merge has landed, so a list that cannot be written is no reason to fail.
  if (await addNow(project, name, startTalk(), texts).catch(() => false))
    return [`Added your ${tasks} to ${name.file}, uncommitted.`];
  for (const text of texts) post(project, { type: "task-added", text, loop: "", list: name.file });
  return [`The next loop on ${name.file} takes up your ${tasks}.`];
}
