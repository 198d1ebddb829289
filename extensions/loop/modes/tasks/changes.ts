// Between iterations, the list gets what the user has asked for: reopened tasks, new ones, and those from their own copy.
import { posix } from "node:path";
import { type Job, listOf } from "../../../core/journal/job.ts";
import type { LoopRecord } from "../../../core/journal/record.ts";
import { type Talk, waitingAdditions } from "../../../core/journal/talk.ts";
import { gitIn } from "../../../git/run.ts";
import { worktreesOf } from "../../../state/worktrees.ts";
import type { TaskEntry } from "../../../tasks/document.ts";
import { withCopyOf, withTask, wordsOf } from "../../../tasks/edits/add.ts";
import { withChanges } from "../../../tasks/edits/changes.ts";
import { syncScoreboard } from "../../../tasks/edits/mark.ts";
import { addedToOwnCopy } from "../../../tasks/edits/own-copy.ts";
import { type ListSource, parseList, readSource, writeIfChanged } from "../../../tasks/list-file.ts";
import type { Lane } from "../../lane.ts";
import { earlierLoops } from "./earlier-work.ts";

/** True if the list has changed. It is written before the journal says so, and a second go at it changes nothing. */
export async function changeList({ tree, journal, record, state }: Lane): Promise<boolean> {
  if (state.onOtherBranch) return false;
  const source = readSource(tree.project, listOf(record.job));
  const own = await withOwnCopy(source, record);
  const { bytes, added, faults } = await withChanges({ ...source, bytes: own.bytes }, record.talk);
  const hasChanged = Buffer.compare(bytes, source.bytes) !== 0;
  if (hasChanged)
    await tree.outside(() => {
      writeIfChanged(tree.project, source.file, source.bytes, bytes);
      return syncScoreboard(tree.project, source.file);
    });
  for (const fault of faults) journal.warn(fault);
  if (added.length + own.taken.length > 0) journal.emit({ type: "tasks-listed", added, taken: own.taken });
  return hasChanged;
}

/** At a start: the loop before this one may have ended before it could add them. */
export function inheritAdditions(lane: Lane): void {
  const [last] = earlierLoops(lane);
  if (!last || last.branch.end) return;
  for (const text of waitingAdditions(last.talk))
    lane.journal.emit({ type: "task-added", text, id: last.talk.promised.get(text) });
}

/** The loop's list, with the tasks that are new in the user's copy. `taken` are their keys there. */
export async function withOwnCopy(source: ListSource, { id, job, talk }: LoopRecord) {
  let { bytes } = source;
  const taken: string[] = [];
  // The user may be in the middle of an edit, and the next task will look again.
  for (const { entry, namesakes } of await newInOwnCopy(source, id, job, talk).catch(() => [])) {
    const list = { ...source, bytes };
    const { title, details, key } = entry.task;
    const isThere = namesakesOf(entry, (await parseList(list)).entries) >= namesakes;
    const added = isThere
      ? list
      : ((await withCopyOf(list, entry)) ?? (await withTask(list, `${title}\n${details}`).catch(() => undefined)));
    if (!added) continue;
    bytes = added.bytes;
    taken.push(key);
  }
  return { bytes, taken };
}

const namesakesOf = ({ task }: TaskEntry, among: readonly TaskEntry[]) =>
  among.filter((other) => wordsOf(other.task) === wordsOf(task)).length;

async function newInOwnCopy(source: ListSource, loop: string, job: Job, talk: Talk) {
  const checkout = job.worktree?.checkout;
  const worktree = checkout && worktreesOf(checkout).find(({ id }) => id === loop);
  if (!worktree) return [];
  const git = gitIn(checkout);
  const own = readSource(checkout, listOf(job));
  const base = await git.bytes(["cat-file", "--filters", `${worktree.first}:${posix.join(worktree.prefix, own.file)}`]);
  if (base.equals(own.bytes)) return [];
  // Another branch has its own version of the list.
  const [branch] = await git.lines(["symbolic-ref", "--short", "--quiet", "HEAD"]);
  if (branch !== worktree.baseBranch) return [];
  const { entries } = await parseList(own);
  // An undo may have taken some out of the loop's list again.
  const listed = new Set((await parseList(source)).entries.map(({ task }) => task.key));
  const taken = talk.everTaken.filter((key) => talk.taken.includes(key) || listed.has(key));
  return (await addedToOwnCopy(own, base, taken)).map((entry) => ({ entry, namesakes: namesakesOf(entry, entries) }));
}
