import type { Iteration, TaskName, TaskResult } from "../core/events.ts";
import type { Task } from "../core/task.ts";
import { count, oneLine, someOf } from "../core/text.ts";
import type { Position } from "../git/workspace.ts";
import { clearStrikes } from "../state/strikes.ts";
import { missingFields } from "../tasks/contract.ts";
import { markTask, syncScoreboard } from "../tasks/mark.ts";
import { reviewTaskList } from "../tasks/review.ts";
import { adoptPresent } from "./protect.ts";
import { qaGate } from "./qa-gate.ts";
import { asBefore, rewind } from "./rewind.ts";
import type { Run } from "./run.ts";
import { type TaskView, viewTasks } from "./task-list.ts";
import { newCommandGuard } from "./tool-guard.ts";

const nameOf = ({ key, id, title }: TaskName): TaskName => ({ key, id, title });
const fileOf = (run: Run) => run.job.tasksFile ?? "";

export function readTasks(run: Run): Promise<TaskView> {
  return viewTasks(run.project, fileOf(run), run.record.failedTasks);
}

/** At a baseline. After a crash, the task in hand may be ticked without having been verified. */
export async function openTasks(run: Run, crashed: boolean): Promise<void> {
  const { task } = run.record;
  const ticked =
    crashed && task && (await readTasks(run)).list.tasks.some(({ key, state }) => key === task.key && state === "done");
  if (ticked) await markTask(run.project, fileOf(run), task.key, "open", { now: new Date() });
  await syncScoreboard(run.project, fileOf(run));
}

/** `headMoved`: the user has committed, and setting the task aside must not take that back. */
export async function beginTask(run: Run, task: Task, headMoved: boolean): Promise<void> {
  const { record } = run;
  const current = record.task?.key === task.key ? record.task : undefined;
  if (current && !headMoved) return;
  const redChecks =
    current?.redChecks ?? record.standing.checks.filter((check) => !check.passed).map((check) => check.command);
  run.emit({
    type: "task-start",
    task: nameOf(task),
    redChecks,
    position: await run.workspace.repository?.position(record.id),
  });
}

/** Undoes what the agent may not do to the list. */
export async function reviewList(run: Run, handed: TaskView): Promise<{ ticked: boolean; putBack: string[] }> {
  // The review writes to the list itself, so the agent's version is kept first.
  await run.keep(`${run.record.open?.number}-list`, run.present);
  const { ticked, putBack, written } = await reviewTaskList(run.project, handed.list, handed.next?.key);
  if (written.length > 0) {
    const paths = written.map((file) => run.workspace.place.prefix + file);
    const save = {
      id: `s${run.record.saves.length + 1}`,
      snapshot: run.present,
      paths,
      why: "mending the task list",
      byHand: false,
    };
    run.emit({ type: "saved", save });
    await run.capture();
  }
  return { ticked, putBack };
}

/** Verifies a claim on the task, then marks it done or reopens it. Adds the verdict and its reasons to `iteration`. */
export async function judgeTask(run: Run, task: Task, iteration: Iteration): Promise<void> {
  const judged =
    iteration.claimed && iteration.cutShort !== "interrupted" ? await verifyClaim(run, task, iteration) : undefined;
  const result = judged && !run.control.interruption ? judged : { verdict: "open" as const };
  iteration.task = { ...nameOf(task), ...result };
  const done = result.verdict === "done";
  if (done || iteration.claimed)
    await markTask(run.project, fileOf(run), task.key, done ? "done" : "open", { now: new Date() });
}

async function verifyClaim(run: Run, task: Task, iteration: Iteration): Promise<Omit<TaskResult, keyof TaskName>> {
  const { record } = run;
  const refused = (reason: string, verification?: TaskResult["verification"]) => {
    iteration.feedback.push(`The task is not done: ${reason}`);
    return { verdict: "refused" as const, verification };
  };
  // A check that was red when the task began gates only the loop's completion.
  const gates = iteration.checks.filter((check) => !record.task?.redChecks.includes(check.command));
  const broken = gates.find((check) => !check.passed);
  if (broken) return refused(`${broken.command} passed before it, and fails now.`);
  if (iteration.objections.length > 0) return refused("a test was skipped.");

  const { command } = task.verification;
  const blocked = command && (await newCommandGuard(run))(command);
  if (blocked) return refused(`its verification may not run. ${blocked}`);
  const verification = command ? await run.command(command, "verify") : undefined;
  if (verification && !verification.passed) return refused("its verification fails.", verification);
  const missing = missingFields(run.project, task, []);
  if (missing.length > 0)
    return refused(`the contract requires fields that the code lacks: ${someOf(missing, 30)}.`, verification);

  const spent = [...record.iterations.slice((record.task?.firstIteration ?? 1) - 1), iteration];
  const qa = await qaGate(run, iteration, spent, task);
  if (qa === "failed") return refused("QA found faults.", verification);

  const checked = Boolean(verification) || gates.length > 0 || iteration.checks.some((check) => check.passed);
  const last = record.iterations.at(-1)?.task;
  if (!checked && !spent.some(({ worked }) => worked) && !(last?.key === task.key && last.verdict === "repeat")) {
    iteration.feedback.push(
      "The task was claimed with no change and nothing to verify it. Check it yourself; if it is done, claim it again.",
    );
    return { verdict: "repeat" };
  }
  return { verdict: "done", verification, verified: qa !== "could-not-run" && (checked || qa === "passed") };
}

/** Being stuck fails only the task: its changes are set aside, and the loop goes on. */
export async function failTask(run: Run): Promise<void> {
  const { record, project } = run;
  const { task } = record;
  if (!task) return;
  const spent = record.iterations.slice(task.firstIteration - 1);
  const reason = `Stuck after ${count(spent.length, "iteration")}: ${record.latest?.strike?.reason ?? "no progress"}`;
  let setAside = "";
  const { repository } = run.workspace;
  if (repository) {
    const targets = new Map([...asBefore(spent)].filter(([path]) => !run.isBookkeeping(path)));
    const { save, restored, leftAlone } = await rewind(run, targets, `failing the task "${oneLine(task.title, 60)}"`);
    await repository.returnTo(task.position as Position, record.id, `${spent.at(-1)?.number}-commits`);
    run.warnLeftAlone(leftAlone);
    if (save) setAside = ` Its changes to ${someOf(restored)} are set aside as ${save.id}.`;
  }
  const { stored } = await markTask(project, fileOf(run), task.key, "failed", { now: new Date(), reason });
  const { tally } = await viewTasks(project, fileOf(run), [...record.failedTasks, { ...task, reason, stored }]);
  run.strikes = clearStrikes(project, Infinity).strikes;
  run.emit({ type: "task-failed", task: nameOf(task), reason: `${reason}.${setAside}`, stored, tasks: tally });
  await adoptPresent(run);
}
