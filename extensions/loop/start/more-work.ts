// What the user has given a loop to do since it last ran.
import { withEntries } from "../../core/journal/apply.ts";
import type { LoopEvent } from "../../core/journal/events.ts";
import { isSuccess } from "../../core/journal/outcome.ts";
import { type LoopRecord, isUnfinished } from "../../core/journal/record.ts";
import { isWaiting, waitingNotes } from "../../core/journal/talk.ts";
import { capWithRoomFor, followUps, tasksGained } from "../../core/rules/more-work.ts";
import { waitingEntries } from "../../state/inbox.ts";
import { nothingToResume } from "../../state/journal.ts";
import { listInPlace, parseList } from "../../tasks/list-file.ts";
import { viewTasks } from "../../tasks/view.ts";
import { withOwnCopy } from "../modes/tasks/changes.ts";

interface MoreWork {
  /** What the journal gets ahead of the resume. */
  events: LoopEvent[];
  /** Set where follow-ups raise it. */
  cap?: number;
  /** How many tasks are new or open again. The cap grows for them at a baseline. */
  tasks: number;
  hasMoreWork: boolean;
}

/** Throws a Refusal if the loop has finished and there is none. */
export async function moreWorkFor(project: string, stored: LoopRecord): Promise<MoreWork> {
  const letters = waitingEntries(project, stored.talk);
  const record = withEntries(stored, letters, new Date());
  const list = record.mode === "tasks" ? await listAhead(project, record).catch(() => undefined) : undefined;
  if (!isUnfinished(record) && !list?.hasOpenTask) throw nothingToResume(record);

  // Work is proven and committed by its task, so with no task left to hear it, a note becomes one.
  const isListDone = list && !list.hasOpenTask && isSuccess(record.ending);
  const notes = isListDone ? waitingNotes(record.talk).filter(({ task }) => !task) : [];
  const asTasks = notes.map(({ text }): LoopEvent => ({ type: "task-added", text }));
  const cap = capWithRoomFor(record, record.ending ? followUps(record).filter(({ isNew }) => isNew).length : 0);
  const tasks = (list?.gained ?? 0) + asTasks.length;
  return {
    events: [...letters, ...asTasks],
    cap,
    tasks,
    hasMoreWork: tasks > 0 || isWaiting(record.talk),
  };
}

async function listAhead(project: string, record: LoopRecord) {
  const talk = { ...record.talk, isAhead: true };
  const { list, tally, next } = await viewTasks(project, listInPlace(project, record.job), { ...record, talk });
  const { bytes } = await withOwnCopy(list, record);
  const fromOwnCopy = (await parseList({ ...list, bytes })).entries.length - (await parseList(list)).entries.length;
  return { gained: tasksGained(record, tally) + fromOwnCopy, hasOpenTask: next !== undefined || fromOwnCopy > 0 };
}
