import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CheckResult } from "../core/journal/check.ts";
import type { Iteration } from "../core/journal/events.ts";
import type { Job } from "../core/journal/job.ts";
import { AGENT_FILES, type QaLayer } from "../core/project/qa.ts";
import { clip, oneLine } from "../core/text/text.ts";
import { PLANS } from "../planning/plans.ts";
import { syncScoreboard } from "../tasks/mark.ts";
import { qaOutputDir } from "./qa-gate.ts";
import type { Run } from "./run.ts";
import { newCommandGuard } from "./tool-guard.ts";

type Plan = NonNullable<Job["plan"]>;

/** Archives the old plan, and remakes the prompt: it names the archive, and carries what a browser saw of the app. */
export async function openPlan(run: Run, { kind, text }: Plan): Promise<void> {
  const { project } = run;
  const browser = kind === "ux_validation" ? await lookAtApp(run) : undefined;
  // With no iteration to come, the earlier plan stays where it is.
  if (run.control.interruption) return;
  const archived = PLANS[kind].archive(project, new Date());
  if (archived) run.warn(`The earlier plan is archived in ${archived}. To return to it, copy its files to .agent/.`);
  if (archived && kind === "spec" && existsSync(join(project, AGENT_FILES.uiSpec)))
    run.warn(`${AGENT_FILES.uiSpec} was written for the earlier plan. Run /ux again once the new one is there.`);
  run.emit({ type: "plan", browser, prompt: PLANS[kind].prompt(project, text, browser) });
}

async function lookAtApp(run: Run): Promise<QaLayer> {
  const { inspectApp } = await import("../qa/browser.ts");
  run.enter({ kind: "checking", command: "the app in a browser" });
  const { layer } = await inspectApp({
    project: run.project,
    settings: { ...run.settings.qa, judge: false },
    mayRun: await newCommandGuard(run),
    outputDir: qaOutputDir(run),
    signal: run.control.signal,
  });
  return layer;
}

/** A plan's built-in check. A good plan is finished off with what the code can work out itself. */
export async function judgePlan(run: Run, { kind, browser }: Plan, iteration: Iteration): Promise<CheckResult> {
  const { project } = run;
  const faults = PLANS[kind].faults(project);
  const passed = faults.length === 0;
  iteration.feedback.push(...faults);
  if (passed) {
    PLANS[kind].finish?.(project, browser);
    if (kind === "spec") await syncScoreboard(project, AGENT_FILES.tasks);
    iteration.changes = await run.changes(iteration.before, await run.capture());
  }
  const headline = oneLine(faults[0] ?? "The plan is sound.", 200);
  return {
    command: `the check of ${PLANS[kind].outputs.join(", ")}`,
    passed,
    headline,
    excerpt: headline,
    ending: "exited",
    exitCode: passed ? 0 : 1,
    durationMs: 0,
    lastNumber: null,
    log: "",
    signature: passed ? null : clip(faults.join("\n"), 500),
  };
}
