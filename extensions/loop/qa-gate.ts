import { existsSync } from "node:fs";
import { join } from "node:path";
import { spentBudget } from "../core/rules/budget.ts";
import type { Iteration } from "../core/journal/events.ts";
import { type Judge, LAYER_TITLES, type QaResult } from "../core/project/qa.ts";
import { Refusal } from "../core/input/refusal.ts";
import type { QaRequest } from "../qa/request.ts";
import type { Run } from "./run.ts";
import { newCommandGuard } from "./tool-guard.ts";

export const QA_OBJECTION = "QA must pass before the job is done.";

/** For screenshots and the app's log. */
export const qaOutputDir = (run: Run) => run.nextLog("qa").replace(/\.log$/, "");

/** Runs the QA layers on the work of `spent`, and adds the result and findings to `iteration`. Undefined when QA is off. */
export async function qaGate(
  run: Run,
  iteration: Iteration,
  spent: readonly Iteration[],
  subject: Pick<QaRequest, "task" | "tasks"> = {},
): Promise<QaResult["verdict"] | undefined> {
  if (!run.settings.qa.enabled) return undefined;
  const { runQa } = await import("../qa/run-qa.ts");
  const { project } = run;
  const touched = new Set(run.workIn(spent.flatMap(({ changes }) => changes)));
  run.stale = true;
  run.enter({ kind: "checking", command: "QA" });
  const qa = await runQa({
    ...subject,
    project,
    settings: run.settings.qa,
    changed: [...touched].map((path) => run.inProject(path)).filter((path) => existsSync(join(project, path))),
    runCheck: (command) => run.command(command, "qa"),
    mayRun: await newCommandGuard(run),
    judge: budgetedJudge(run),
    outputDir: qaOutputDir(run),
    signal: run.control.signal,
  });
  iteration.qa = qa;
  if (!run.control.interruption) passOn(run, iteration, qa);
  return qa.verdict;
}

function passOn(run: Run, { feedback }: Iteration, { layers }: QaResult): void {
  for (const { name, status, findings } of layers) {
    const layer = `QA layer "${LAYER_TITLES[name]}"`;
    if (status === "failed") feedback.push(...findings.map((finding) => `${layer} failed: ${finding}`));
    if (status !== "could-not-run") continue;
    // What is missing may be the agent's to supply, such as a test script, or the user's, such as a browser.
    const text = `${layer} could not run: ${findings.join(" ")}`;
    feedback.push(text);
    run.warn(text);
  }
}

/** The user's model as a judge of screenshots. Its call counts toward the budget. */
function budgetedJudge(run: Run): Judge | undefined {
  const judge = run.frontend.agent.judge?.(run.control.signal, (usage) => run.emit({ type: "usage", ...usage }));
  if (!judge) return undefined;
  return async (prompt, images) => {
    if (spentBudget(run.record, Date.now())) throw new Refusal("The budget has run out.");
    return judge(prompt, images);
  };
}
