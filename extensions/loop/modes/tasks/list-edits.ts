// What the agent did to the task list itself.
import { join } from "node:path";
import type { Work } from "../../../core/journal/iteration.ts";
import { listOf } from "../../../core/journal/job.ts";
import { AGENT_FILES } from "../../../core/project/qa.ts";
import { adviceOnPutBack } from "../../../prompt/feedback.ts";
import { writeWhole } from "../../../system/files.ts";
import { markTask } from "../../../tasks/edits/mark.ts";
import { ticksOn } from "../../../tasks/edits/scoreboard.ts";
import { type Vetting, reviewTaskList, ticksSince } from "../../../tasks/edits/vet-edits.ts";
import { taskName } from "../../../tasks/pick.ts";
import type { TaskView } from "../../../tasks/view.ts";
import { someOf } from "../../../text/text.ts";
import { putBackNewLinks } from "../../../tree/tampering.ts";
import type { Lane } from "../../lane.ts";
import type { Since } from "../mode.ts";
import { earlierLoops } from "./earlier-work.ts";
import { followList } from "./list-place.ts";
import { inTree, listFile, nameOf, readTasks } from "./list.ts";

/** Undoes what the agent may not do to the list. */
export async function reviewList(lane: Lane, handed: TaskView): Promise<Pick<Work, "claimed" | "feedback">> {
  const { state } = lane;
  // The review writes to the list itself, so the agent's version is kept first.
  const { snapshot } = await lane.tree.look();
  await lane.tree.keep(`${state.open?.number}-list`, snapshot);
  // Filing a plan away is often its last task. Any sooner, it counts as deleting the list.
  const isLast = handed.list.tasks.every(
    ({ key, state }) => key === handed.next?.key || state === "done" || state === "other",
  );
  const moved = isLast && !lane.worker && (await followList(lane, handed.list, state.open?.before ?? snapshot));
  const written = [listFile(lane), AGENT_FILES.scoreboard].map((file) => inTree(lane, file));
  const links = await putBackNewLinks(lane.tree, written, state.open?.before ?? snapshot);
  const review = await reviewTaskList(lane.tree.project, { ...handed.list, file: listFile(lane) }, handed.next?.key);
  if (review.putBack.length > 0) {
    const kept = await keepAgentsVersion(lane, snapshot, review);
    lane.journal.warn(
      `${lane.worker ? `Worker ${lane.worker}` : `Iteration ${state.open?.number}`} changed ${listFile(lane)} in a way that was put back.${kept}`,
    );
  }
  if (lane.worker) await withoutOwnVerdict(lane, handed, review);
  if (review.written.length > 0 || lane.worker) await lane.tree.lookAfresh();

  const { task } = state;
  if (task && !lane.worker && review.key !== undefined && review.key !== task.key) {
    const { key: was, redChecks } = task;
    lane.journal.emit({ type: "task-start", task: { ...nameOf(task), key: review.key }, was, redChecks });
  }
  const linkAdvice = links.map((link) => adviceOnPutBack(lane.tree.inProject(link), "made a link"));
  return { claimed: review.ticked || moved, feedback: [...linkAdvice, ...review.putBack] };
}

/** The rest of a worker's edits to the list go to lane 0, which alone ticks a task and knows it by its words. */
async function withoutOwnVerdict(lane: Lane, { list, next }: TaskView, { key, ticked }: Vetting): Promise<void> {
  const { project } = lane.tree;
  if (key !== next?.key) writeWhole(join(project, list.file), list.bytes);
  else if (next && ticked)
    await markTask(project, listOf(lane.job), next.key, "open", { now: new Date(), openSteps: next.openSteps });
}

/** Returns a sentence, with a space before it, on where that version is. */
async function keepAgentsVersion(lane: Lane, snapshot: string, { written, replaced }: Vetting): Promise<string> {
  // No snapshot holds a list that lies outside the repository, or behind a link.
  const saved = await lane.tree.workspace.read(snapshot, inTree(lane, listFile(lane))).catch(() => undefined);
  if (lane.tree.workspace.repo && (!replaced || (saved && Buffer.compare(saved, replaced) === 0))) {
    const paths = written.map((file) => inTree(lane, file));
    const { id } = await lane.tree.save({ snapshot, paths, why: "mending the task list" });
    return ` The agent's version is saved as ${id}.`;
  }
  if (!replaced) return "";
  const copy = lane.journal.newLog("list");
  writeWhole(join(lane.tree.project, copy), replaced);
  return ` The agent's version is in ${copy}.`;
}

/** A crash leaves the agent's ticks unreviewed, whether its loop is resumed or a new one is started. */
export async function reopenAfterCrash(lane: Lane, { crashed, snapshot = "" }: Since): Promise<void> {
  const file = listFile(lane);
  const isNewLoop = lane.record.firstStanding === undefined;
  const cutOff = crashed ? { task: lane.state.task, before: snapshot } : isNewLoop && cutOffEarlier(lane);
  if (!cutOff) return;
  const { list } = await readTasks(lane);
  const earlier = await lane.tree.workspace.read(cutOff.before, inTree(lane, file)).catch(() => undefined);
  const { own, others } = await ticksSince(earlier, list, cutOff.task?.key);
  if (own) {
    await markTask(lane.tree.project, listOf(lane.job), own.key, "open", { now: new Date() });
    lane.journal.warn(`The task ${taskName(own)} is open again: the loop was cut off before it could verify the tick.`);
  }
  // These may be the user's ticks, so they stand.
  if (others.length > 0)
    lane.journal.warn(`Ticked since the loop was cut off, and not verified: ${someOf(others.map(taskName))}.`);
}

/** The unfinished iteration of the loop before this one, if that worked on the same list. */
function cutOffEarlier(lane: Lane) {
  const [last] = earlierLoops(lane);
  return last?.main.open && { task: last.main.task, before: last.main.open.before };
}

/** A tick on the scoreboard alone is about to go, and may be the user's. */
export async function warnOfStrayTicks(lane: Lane): Promise<void> {
  const { file, tasks, scoreboard } = (await readTasks(lane)).list;
  if (!scoreboard) return;
  const ticks = await ticksOn(scoreboard, tasks);
  const stray = tasks.filter(({ key, state }) => ticks.has(key) && state !== "done").map(taskName);
  if (stray.length === 0) return;
  lane.journal.warn(
    `The tick on ${someOf(stray, 30)} in ${AGENT_FILES.scoreboard} was removed, since ${file} decides. ` +
      'To mark a task by hand, give it "status": "complete" there.',
  );
}
