// A task's life in a loop: handed over, claimed, then marked done, reopened or set aside.
import type { Iteration, TaskName, TaskResult } from "../core/journal/events.ts";
import type { Task } from "../core/project/task.ts";
import { count, oneLine, someOf } from "../core/text/text.ts";
import type { Position } from "../git/workspace.ts";
import { clearStrikes } from "../state/strikes.ts";
import { markTask, syncScoreboard } from "../tasks/mark.ts";
import { taskName } from "../tasks/pick.ts";
import { takeBaseline } from "./start/baseline.ts";
import { logProgress } from "./bookkeeping.ts";
import { adoptPresent } from "./protect.ts";
import { asBefore, rewind } from "../tree/rewind.ts";
import type { Run } from "./run.ts";
import { verifyClaim } from "./task-claim.ts";
import { iterationsOnTask, listFile, nameOf, readTasks, viewTasks } from "./task-list.ts";
import { reopenAfterCrash, warnOfStrayTicks } from "./task-review.ts";

export { readTasks } from "./task-list.ts";
export { reviewList } from "./task-review.ts";

/** At a baseline. */
export async function openTasks(run: Run, crashed: boolean): Promise<void> {
  await warnOfStrayTicks(run);
  await reopenAfterCrash(run, crashed);
  await syncScoreboard(run.project, listFile(run));
}

/** `headMoved`: the user has committed, and setting the task aside must not take that back. */
export async function beginTask(run: Run, task: Task, headMoved: boolean): Promise<void> {
  const { record } = run;
  const current = record.task?.key === task.key ? record.task : undefined;
  if (current && !headMoved) return;
  const failing = record.standing.checks.filter((check) => !check.passed).map((check) => check.command);
  run.emit({
    type: "task-start",
    task: nameOf(task),
    redChecks: current?.redChecks ?? failing,
    position: await run.workspace.repository?.position(record.id),
  });
}

/** Verifies a claim on the task, then marks it done or reopens it. Adds the verdict and its reasons to `iteration`. */
export async function judgeTask(run: Run, handed: Task, iteration: Iteration): Promise<void> {
  // The agent may have reworded a task that is known by its title.
  const task = { ...handed, key: run.record.task?.key ?? handed.key };
  let result: Omit<TaskResult, keyof TaskName> = { verdict: "open" };
  try {
    if (iteration.claimed && iteration.cutShort !== "interrupted") {
      const judged = await verifyClaim(run, task, iteration);
      if (!run.control.interruption) result = judged;
    }
  } finally {
    // Whatever went wrong, no tick stays in the file unverified.
    await writeVerdict(run, task, result.verdict === "done", iteration.claimed);
  }
  iteration.task = { ...nameOf(task), ...result };
  const question = questionIn(iteration);
  if (question) run.warn(`On the task ${taskName(task)}, the agent asked: ${question}`);
}

/** An agent that asks instead of working, and does not say that it is blocked, would otherwise go unheard. */
function questionIn({ worked, claimed, blocked, closingWords }: Iteration): string | undefined {
  if (worked || claimed || blocked !== undefined) return undefined;
  const questions = closingWords.split("\n").filter((line) => /[?？][*_)"]*(\s|$)/.test(line));
  return oneLine(questions.join(" "), 300);
}

async function writeVerdict(run: Run, { key }: Task, done: boolean, claimed: boolean): Promise<void> {
  const file = listFile(run);
  const state = (await readTasks(run)).list.tasks.find((task) => task.key === key)?.state;
  if (done) await markTask(run.project, file, key, "done", { now: new Date() });
  // A task in progress stays so, which makes it the next one again.
  else if (claimed && state !== "in-progress") await markTask(run.project, file, key, "open", { now: new Date() });
  else await syncScoreboard(run.project, file);
}

/** Being stuck fails only the task: its changes are set aside, and the loop goes on. */
export async function failTask(run: Run): Promise<void> {
  const { record, project } = run;
  const { task } = record;
  // The user may have finished or removed it meanwhile. Then it is the loop that is stuck.
  if (!task || record.latest?.task?.key !== task.key) return;
  const spent = iterationsOnTask(record);
  const reason = `Stuck after ${count(spent.length, "iteration")}: ${record.latest.strike?.reason ?? "no progress"}`;
  const whereabouts = await setAside(run, task, spent);
  const file = listFile(run);
  const { stored } = await markTask(project, file, task.key, "failed", { now: new Date(), reason });
  const { tally } = await viewTasks(project, file, [...record.failedTasks, { ...task, reason, stored }]);
  run.strikes = clearStrikes(project, Infinity).strikes;
  run.emit({ type: "task-failed", task: nameOf(task), reason: `${reason}.${whereabouts}`, stored, tasks: tally });
  logProgress(run, {
    task: task.title,
    action: `${reason}.${whereabouts}`,
    result: "task failed",
    next: "",
    files: "",
  });
  // First, so that the baseline does not take these changes for the user's.
  await adoptPresent(run);
  // A check that only this task broke is green again, and must gate the next one.
  await takeBaseline(run);
}

/** Returns a sentence, with a space before it, on where the task's changes are now. */
async function setAside(run: Run, task: TaskName & { position?: unknown }, spent: Iteration[]): Promise<string> {
  const targets = new Map([...asBefore(spent)].filter(([path]) => !run.isBookkeeping(path)));
  const { repository } = run.workspace;
  if (!repository) return targets.size > 0 ? ` Outside git, its changes to ${someOf([...targets.keys()])} stay.` : "";
  const { save, restored, leftAlone } = await rewind(run, targets, `failing the task "${oneLine(task.title, 60)}"`);
  await repository.returnTo(task.position as Position, run.record.id, `${spent.at(-1)?.number}-commits`);
  run.warnLeftAlone(leftAlone);
  return save ? ` Its changes to ${someOf(restored)} are set aside; ralph restore ${save.id} brings them back.` : "";
}
