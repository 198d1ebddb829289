// What the agent did to the task list itself.
import { join, posix } from "node:path";
import { AGENT_FILES } from "../core/project/qa.ts";
import type { LoopRecord } from "../core/journal/record.ts";
import { someOf } from "../core/text/text.ts";
import { writeWhole } from "../system/files.ts";
import { markTask } from "../tasks/mark.ts";
import { taskName } from "../tasks/pick.ts";
import { type Review, reviewTaskList, ticksSince } from "../tasks/review.ts";
import { ticksOn } from "../tasks/scoreboard.ts";
import type { Run } from "./run.ts";
import { earlierLoops } from "./task-history.ts";
import { type TaskView, listFile, nameOf, readTasks } from "./task-list.ts";

/** Undoes what the agent may not do to the list. */
export async function reviewList(run: Run, handed: TaskView): Promise<Pick<Review, "ticked" | "putBack">> {
  const { record } = run;
  // The review writes to the list itself, so the agent's version is kept first.
  await run.keep(`${record.open?.number}-list`, run.present);
  const review = await reviewTaskList(run.project, handed.list, handed.next?.key);
  if (review.putBack.length > 0) {
    const kept = await keepAgentsVersion(run, review);
    run.warn(`Iteration ${record.open?.number} changed ${listFile(run)} in a way that was put back.${kept}`);
  }
  if (review.written.length > 0) await run.capture();

  const { task } = record;
  if (task && review.key !== undefined && review.key !== task.key) {
    const { key: was, redChecks, position } = task;
    run.emit({ type: "task-start", task: { ...nameOf(task), key: review.key }, was, redChecks, position });
  }
  return review;
}

/** Returns a sentence, with a space before it, on where that version is. */
async function keepAgentsVersion(run: Run, { written, replaced }: Review): Promise<string> {
  // No snapshot holds a list that lies outside the repository, or behind a link.
  const saved = await run.workspace.read(run.present, inTree(run, listFile(run))).catch(() => undefined);
  if (run.workspace.repository && (!replaced || (saved && Buffer.compare(saved, replaced) === 0))) {
    const id = `s${run.record.saves.length + 1}`;
    const paths = written.map((file) => inTree(run, file));
    run.emit({
      type: "saved",
      save: { id, snapshot: run.present, paths, why: "mending the task list", byHand: false },
    });
    return ` The agent's version is saved as ${id}.`;
  }
  if (!replaced) return "";
  const copy = run.nextLog("list");
  writeWhole(join(run.project, copy), replaced);
  return ` The agent's version is in ${copy}.`;
}

/** A crash leaves the agent's ticks unreviewed, whether its loop is resumed or a new one is started. */
export async function reopenAfterCrash(run: Run, crashed: boolean): Promise<void> {
  const file = listFile(run);
  const isNewLoop = run.record.firstStanding === undefined;
  // On a resume, `present` is still the snapshot from before the iteration that crashed.
  const cutOff = crashed ? { task: run.record.task, before: run.present } : isNewLoop && cutOffEarlier(run);
  if (!cutOff) return;
  const { list } = await readTasks(run);
  const earlier = await run.workspace.read(cutOff.before, inTree(run, file)).catch(() => undefined);
  const { own, others } = await ticksSince(earlier, list, cutOff.task?.key);
  if (own) {
    await markTask(run.project, file, own.key, "open", { now: new Date() });
    run.warn(`The task ${taskName(own)} is open again: the loop was cut off before it could verify the tick.`);
  }
  // These may be the user's ticks, so they stand.
  if (others.length > 0)
    run.warn(`Ticked since the loop was cut off, and not verified: ${someOf(others.map(taskName))}.`);
}

/** The unfinished iteration of the loop before this one, if that worked on the same list. */
function cutOffEarlier(run: Run): (Pick<LoopRecord, "task"> & { before: string }) | undefined {
  const [last] = earlierLoops(run);
  return last?.open && { task: last.task, before: last.open.before };
}

/** A tick on the scoreboard alone is about to go, and may be the user's. */
export async function warnOfStrayTicks(run: Run): Promise<void> {
  const { file, tasks, scoreboard } = (await readTasks(run)).list;
  if (!scoreboard) return;
  const ticks = await ticksOn(scoreboard, tasks);
  const stray = tasks.filter(({ key, state }) => ticks.has(key) && state !== "done").map(taskName);
  if (stray.length === 0) return;
  run.warn(
    `The tick on ${someOf(stray, 30)} in ${AGENT_FILES.scoreboard} was removed, since ${file} decides. ` +
      'To mark a task by hand, give it "status": "complete" there.',
  );
}

function inTree(run: Run, file: string): string {
  return posix.join(run.workspace.place.prefix, file);
}
