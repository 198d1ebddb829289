import type { CheckResult } from "../core/journal/check.ts";
import type { Iteration, TaskName, TaskResult } from "../core/journal/events.ts";
import { confirmsWork } from "../core/project/qa.ts";
import type { Task } from "../core/project/task.ts";
import { oneLine, someOf } from "../core/text/text.ts";
import { missingFields } from "../tasks/contract.ts";
import { taskName } from "../tasks/pick.ts";
import { qaGate } from "./qa-gate.ts";
import type { Run } from "./run.ts";
import { earlierWork } from "./task-history.ts";
import { iterationsOnTask, readTasks } from "./task-list.ts";
import { newCommandGuard } from "./tool-guard.ts";

type Judgement = Omit<TaskResult, keyof TaskName>;

/** Takes a claim through the task's gates, the cheapest first. Adds the reason for a refusal to the iteration's feedback. */
export async function verifyClaim(run: Run, task: Task, iteration: Iteration): Promise<Judgement> {
  const { record } = run;
  const refused = (reason: string, verification?: CheckResult): Judgement => {
    iteration.feedback.unshift(`The task ${taskName(task)} is not done: ${reason}`);
    return { verdict: "refused", verification };
  };
  // A check that was red when the task began gates only the loop's completion.
  const broken = iteration.checks.find(({ passed, command }) => !passed && !record.task?.redChecks.includes(command));
  if (broken) return refused(`${oneLine(broken.command, 200)} passed before it, and fails now.`);
  if (iteration.objections.length > 0) return refused("a test was skipped.");

  const { command } = task.verification;
  const blocked = command && (await newCommandGuard(run))(command);
  if (blocked) return refused(`its verification may not run, and only a person may change it. ${blocked}`);
  const verification = command ? await run.command(command, "verify") : undefined;
  if (verification && !verification.passed) return refused("its verification fails.", verification);

  const missing = missingFields(run.project, task, []);
  if (missing.length > 0)
    return refused(`the contract requires fields that the code lacks: ${someOf(missing, 30)}.`, verification);

  const spent = [...iterationsOnTask(record), iteration];
  const { tasks } = (await readTasks(run)).list;
  const qa =
    run.settings.qa.enabled && (await qaGate(run, iteration, [...earlierWork(run), ...spent], { task, tasks }));
  if (qa === "failed") return refused("QA found faults.", verification);

  // Checks that pass on files which the task never touched say nothing about it.
  const worked = spent.some((earlier) => earlier.worked);
  const checked = iteration.checks.some((check) => check.passed) || confirmsWork(iteration.qa);
  const verified = verification !== undefined || (worked && checked);
  const last = record.iterations.at(-1)?.task;
  const isRepeat = last?.key === task.key && last.verdict === "repeat";
  if (!verified && !worked && !isRepeat) {
    iteration.feedback.unshift(
      `The task ${taskName(task)} was claimed with no change and nothing to verify it. ` +
        "Check it yourself; if it is done, claim it again.",
    );
    return { verdict: "repeat" };
  }
  return { verdict: "done", verification, verified: verified && qa !== "could-not-run" };
}
