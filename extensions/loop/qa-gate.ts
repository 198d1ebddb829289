import type { Iteration } from "../core/events.ts";
import type { Judge, QaResult } from "../core/qa.ts";
import type { Task } from "../core/task.ts";
import { spentBudget } from "../core/budget.ts";
import type { Run } from "./run.ts";
import { newCommandGuard } from "./tool-guard.ts";

export const QA_OBJECTION = "QA must pass before the job is done.";

/** The user's model as a judge of screenshots. Its call counts toward the budget. */
function budgetedJudge(run: Run): Judge | undefined {
  const judge = run.frontend.agent.judge?.(run.control.signal, (usage) => run.emit({ type: "usage", ...usage }));
  return (
    judge &&
    ((...question) =>
      spentBudget(run.record, Date.now()) ? Promise.reject(new Error("The budget has run out.")) : judge(...question))
  );
}

/** Runs the QA layers on the work of `spent`, and adds the result and findings to `iteration`. Undefined when QA is off. */
export async function qaGate(
  run: Run,
  iteration: Iteration,
  spent: readonly Iteration[],
  task?: Task,
): Promise<QaResult["verdict"] | undefined> {
  if (!run.settings.qa.enabled) return undefined;
  const { runQa } = await import("../qa/run-qa.ts");
  const latest = new Map(spent.flatMap(({ changes }) => changes.map(({ path, status }) => [path, status] as const)));
  run.stale = true;
  run.enter({ kind: "checking", command: "QA" });
  const qa = await runQa({
    task,
    project: run.project,
    settings: run.settings.qa,
    changed: [...latest].filter(([, status]) => status !== "deleted").map(([path]) => run.inProject(path)),
    runCheck: (command) => run.command(command, "qa"),
    mayRun: await newCommandGuard(run),
    judge: budgetedJudge(run),
    outputDir: run.nextLog("qa").replace(/\.log$/, ""),
    signal: run.control.signal,
  });
  iteration.qa = qa;
  for (const { name, status, findings } of qa.layers) {
    if (status === "failed") iteration.feedback.push(...findings.map((finding) => `QA (${name}): ${finding}`));
    if (status === "could-not-run" && !run.control.interruption)
      run.warn(`QA (${name}) could not run: ${findings.join(" ")}`);
  }
  return qa.verdict;
}
