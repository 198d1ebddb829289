import type { CheckResult } from "../core/check.ts";
import type { Iteration } from "../core/events.ts";
import type { Job } from "../core/job.ts";
import { clip, oneLine } from "../core/text.ts";
import { PLANS } from "../planning/plans.ts";
import { syncScoreboard } from "../tasks/mark.ts";
import type { Run } from "./run.ts";

type Plan = NonNullable<Job["plan"]>;

/** Archives the old plan. For a UX validation it also looks at the app, since the prompt carries what the browser saw. */
export async function openPlan(run: Run, { kind, text }: Plan): Promise<void> {
  const { project } = run;
  const archived = PLANS[kind].archive(project, new Date());
  if (archived) run.warn(`The earlier plan is archived in ${archived}.`);
  if (kind !== "ux_validation") return;
  const { inspectApp } = await import("../qa/browser.ts");
  run.enter({ kind: "checking", command: "the app in a browser" });
  const outputDir = run.nextLog("qa").replace(/\.log$/, "");
  const { layer } = await inspectApp({
    project,
    settings: { ...run.settings.qa, judge: false },
    outputDir,
    signal: run.control.signal,
  });
  run.emit({ type: "plan", browser: layer, prompt: PLANS[kind].prompt(project, text, layer) });
}

/** A plan's built-in check. A good plan is finished off with what the code can work out itself. */
export async function judgePlan(run: Run, { kind, browser }: Plan, iteration: Iteration): Promise<CheckResult> {
  const { project } = run;
  const faults = PLANS[kind].faults(project);
  iteration.feedback.push(...faults);
  if (faults.length === 0) {
    PLANS[kind].finish?.(project, browser);
    if (kind === "spec") await syncScoreboard(project, ".agent/TASKS.json");
    iteration.changes = await run.changes(iteration.before, await run.capture());
  }
  const headline = oneLine(faults[0] ?? "The plan is sound.", 200);
  return {
    ...{
      command: `the check of ${PLANS[kind].outputs.join(" and ")}`,
      passed: faults.length === 0,
      headline,
      excerpt: headline,
    },
    ...{ ending: "exited", exitCode: Math.min(faults.length, 1), durationMs: 0, lastNumber: null, log: "" },
    signature: faults.length > 0 ? clip(faults.join("\n"), 500) : null,
  };
}
