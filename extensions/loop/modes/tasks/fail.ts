import { listOf } from "../../../core/journal/job.ts";
import { iterationsOnTask } from "../../../core/journal/lanes.ts";
import type { TaskInHand } from "../../../core/journal/record.ts";
import { pathsOf } from "../../../core/journal/snapshot.ts";
import { explanationIn } from "../../../core/rules/summaries.ts";
import { clearStrikes } from "../../../state/strikes.ts";
import { markTask } from "../../../tasks/edits/mark.ts";
import { viewTasks } from "../../../tasks/view.ts";
import { count, oneLine, someOf } from "../../../text/text.ts";
import { takeBack } from "../../../tree/take-back.ts";
import type { Lane } from "../../lane.ts";
import { logProgress } from "../../steps/bookkeeping.ts";
import { acceptedTasks, nameOf, runsOnTask, savedWork, theTask } from "./list.ts";

/** Being stuck fails only the task: its changes are set aside, and the loop goes on. */
export async function failTask(lane: Lane): Promise<boolean> {
  const { record, journal } = lane;
  const { tree } = lane.main;
  const { task, latest } = lane.state;
  // The user may have finished or removed it meanwhile. Then it is the loop that is stuck.
  if (!task || latest?.task?.key !== task.key) return false;
  const spent = iterationsOnTask(journal);
  const reason = `Stuck after ${count(spent.length, "iteration")}: ${latest.strike?.reason ?? "no progress"}`;
  const list = listOf(lane.job);
  const words = explanationIn(journal);
  const account = `${reason}.${words ? ` The agent says: "${oneLine(words, 200)}"` : ""}${await setAsideFailed(lane, task)}`;
  await tree.outside(async () => {
    const { stored } = await markTask(tree.project, list, task.key, "failed", { now: new Date(), reason });
    const { tally } = await viewTasks(tree.project, list, {
      ...record,
      accepted: () => acceptedTasks(lane),
      failedTasks: [...record.failedTasks, { ...task, reason, stored }],
    });
    clearStrikes(journal.home);
    journal.emit({ type: "task-failed", task: nameOf(task), reason: account, stored, tasks: tally });
    logProgress(lane, { task: task.title, action: account, result: "task failed" });
  });
  return true;
}

/** Returns a sentence, with a space before it, on where the task's changes are now. */
async function setAsideFailed(lane: Lane, task: TaskInHand): Promise<string> {
  const { tree } = lane.main;
  if (!tree.repo) {
    const paths = [...new Set(runsOnTask(lane).flatMap(({ changes }) => pathsOf(changes)))];
    return paths.length > 0 ? ` Outside git, its changes to ${someOf(paths)} stay.` : "";
  }
  const why = `failing ${theTask(task)}`;
  const { save = savedWork(lane.record, task) } = await takeBack(tree, runsOnTask(lane), { why });
  const changes = save?.paths.length ? `changes to ${someOf(save.paths)}` : "changes";
  return save ? ` Its ${changes} are set aside; ralph restore ${save.id} brings them back.` : "";
}
