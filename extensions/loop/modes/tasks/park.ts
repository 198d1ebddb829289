// A task that needs a person, or that the user skips, steps aside with its changes, and the rest go on.
import { join } from "node:path";
import type { TaskName, TaskResult, Work } from "../../../core/journal/iteration.ts";
import { listOf } from "../../../core/journal/job.ts";
import { usesWorkers } from "../../../core/journal/lanes.ts";
import { heldTasks } from "../../../core/journal/talk.ts";
import type { Task } from "../../../core/project/task.ts";
import { repeatedTampering } from "../../../core/rules/strikes.ts";
import { operationIn } from "../../../git/position/operation.ts";
import { patch } from "../../../git/trees.ts";
import { workIsBack, workIsInPatch } from "../../../prompt/feedback.ts";
import { clearStrikes, dropAutomaticStrikes } from "../../../state/strikes.ts";
import { writeWhole } from "../../../system/files.ts";
import { viewTasks } from "../../../tasks/view.ts";
import { oneLine } from "../../../text/text.ts";
import { takeBack } from "../../../tree/take-back.ts";
import { allFrom } from "../../../tree/tree.ts";
import type { Gate } from "../../gates/gate.ts";
import type { Lane } from "../../lane.ts";
import { logProgress } from "../../steps/bookkeeping.ts";
import type { Assignment } from "../mode.ts";
import { nameOf, runsOnTask, savedWork, theTask } from "./list.ts";

/** True if the task in hand was set aside. */
export async function parkOrSkip(lane: Lane): Promise<boolean> {
  const { record, journal } = lane;
  const { tree } = lane.main;
  const { talk } = record;
  const { task } = lane.state;
  if (!task) return false;
  const question = talk.questions.find((open) => open.task?.key === task.key);
  const isSkipped = heldTasks(talk).has(task.key);
  if (!isSkipped && !(question && (await mayPark(lane, task)))) return false;

  const why = `${isSkipped ? "skipping" : "parking"} ${theTask(task)}`;
  const { save } = tree.repo ? await takeBack(tree, runsOnTask(lane), { why }) : {};
  if (!tree.repo && runsOnTask(lane).some(({ changes }) => changes.length > 0))
    journal.warn(`Outside git, the changes of the skipped task "${oneLine(task.title, 60)}" stay.`);
  clearStrikes(journal.home);
  journal.emit({ type: "task-set-aside", task: nameOf(task), save: save?.id });
  const result = isSkipped ? "task skipped" : "task parked";
  await tree.outside(() => logProgress(lane, { task: task.title, action: question?.text ?? "", result }));
  return true;
}

/** Work that is about to be set aside is not worth a run of the checks. */
export const parkingGate = (lane: Lane): Gate => ({
  name: "parking",
  when: "always",
  async judge({ work }) {
    const { record } = lane;
    const { task } = lane.state;
    if (!task || !work || work.claimed) return { status: "passed" };
    const needsPerson = work.blocked !== undefined || repeatedTampering(record, work, task) !== undefined;
    return { status: "passed", isLast: needsPerson && (await mayPark(lane, task)) };
  },
});

/** Sets apart a task whose agent keeps tampering, as if it had asked. */
export function tamperingQuestion({ record }: Lane, task: TaskResult, work: Work): string | undefined {
  const found = task.verdict !== "done" && repeatedTampering(record, work, task);
  return found ? `${found.reason} To go on: resume ${found.resumeWith}` : undefined;
}

/** At a resume with workers, a task that was begun in the loop's own files goes to one of them. True if there was one. */
export async function leaveToWorkers(lane: Lane): Promise<boolean> {
  const { task } = lane.state;
  if (!task || lane.worker || !usesWorkers(lane.record)) return false;
  const { record, journal, tree } = lane;
  const why = `handing ${theTask(task)} to a worker`;
  const { save } = await takeBack(tree, runsOnTask(lane), { why });
  dropAutomaticStrikes(journal.home);
  // A landing that a crash cut off has left only a part of what the worker had.
  journal.emit({ type: "task-set-aside", task: nameOf(task), save: (savedWork(record, task) ?? save)?.id });
  return true;
}

/** Only if its changes can be set aside, and another task can start. A worker's changes are aside already. */
async function mayPark(lane: Lane, task: TaskName): Promise<boolean> {
  if (lane.worker) return true;
  const { record, tree } = lane;
  if (!tree.repo || operationIn(tree.repo.place)) return false;
  const talk = { ...record.talk, questions: [...record.talk.questions, { text: "", task, parked: true }] };
  return (await viewTasks(tree.project, listOf(lane.job), { ...record, talk })).next !== undefined;
}

/** The changes that this task had when it was set aside, merged with what has been done since. */
export async function setAsideWork({ record, tree, journal }: Lane, task: Task): Promise<Assignment["earlierWork"]> {
  const save = savedWork(record, task);
  const { repo } = tree;
  if (!save?.after || !repo) return undefined;
  const present = (await tree.look()).snapshot;
  const { merged, conflicts } = await tree.apply({ before: save.after, after: save.snapshot }, present);
  if (conflicts.length > 0) {
    const file = journal.newLog("parked").replace(/\.log$/, ".patch");
    const diff = await patch(repo, save.after, save.snapshot);
    writeWhole(join(journal.home, file), diff);
    journal.warn(`The changes of ${theTask(task)} conflict with later work, so the agent gets them as ${file}.`);
    return { account: workIsInPatch(conflicts, file, diff), bringBack: async () => {} };
  }
  const paths = await tree.pathsBetween(present, merged);
  return {
    account: workIsBack(save.paths),
    async bringBack() {
      const why = "bringing a parked task's changes back";
      // In a worker's tree there is nothing to save first.
      if (journal.lane.number) await tree.write(merged, paths, present);
      else await tree.move({ why, targets: allFrom(merged, paths), present, forward: true });
    },
  };
}
