import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Work } from "../../core/journal/events.ts";
import { type Judge, type QaResult, feedbackOn } from "../../core/project/qa.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { QA_MUST_PASS } from "../../prompt/feedback.ts";
import type { QaRequest } from "../../qa/request.ts";
import { load } from "../../system/load.ts";
import type { Lane } from "../lane.ts";
import { newCommandGuard } from "../steps/tool-guard.ts";
import { type Gate, verdict } from "./gate.ts";

/** What QA is to look at: the `earlier` work, which the candidate's adds to, and in a task loop the task. */
type Subject = { earlier: readonly Work[] } & Pick<QaRequest, "task" | "tasks">;

const QA_FAILED = "QA found faults.";

/** For screenshots and the app's log. */
export const qaOutputDir = (lane: Lane) => lane.journal.newLog("qa").replace(/\.log$/, "");

export const qaGate = (lane: Lane, when: Gate["when"], subject: () => Subject | Promise<Subject>): Gate => ({
  name: "qa",
  when,
  async judge({ work }) {
    if (!lane.settings.qa.enabled) return { status: "passed" };
    const { earlier, ...about } = await subject();
    const qaChecks: CheckResult[] = [];
    const runCheck = (command: string) => lane.command(command, "qa").then((result) => (qaChecks.push(result), result));
    const run = () => runLayers(lane, work ? [...earlier, work] : earlier, { ...about, runCheck });
    const qa = await lane.tree.outside(() => lane.redirect?.withFiles((text) => lane.journal.warn(text), run) ?? run());
    const failed = qa.verdict === "failed";
    // A task's faults hold up that task, not the whole job.
    const objections = failed && !about.task ? [QA_MUST_PASS] : [];
    const findings = lane.control.interruption ? [] : findingsOf(lane, qa);
    return verdict(failed && QA_FAILED, { findings, evidence: { qa, qaChecks, objections } });
  },
});

/** For a baseline. Only QA can lift its own objection, and it runs on the next claim. */
export const earlierQaGate = (lane: Lane): Gate => ({
  name: "qa",
  when: "always",
  async judge() {
    const stands = lane.standing.objectors?.includes("qa");
    return verdict(stands && QA_FAILED, { evidence: { objections: stands ? [QA_MUST_PASS] : [] } });
  },
});

async function runLayers(
  lane: Lane,
  work: readonly Work[],
  about: Pick<QaRequest, "task" | "tasks" | "runCheck">,
): Promise<QaResult> {
  const { runQa } = await load(() => import("../../qa/run-qa.ts"));
  const { tree } = lane;
  const touched = new Set(tree.workIn(work.flatMap(({ changes }) => changes)));
  lane.enter({ kind: "checking", command: "QA" });
  return runQa({
    ...about,
    project: tree.project,
    // The app must answer at its configured address.
    env: lane.env && { ...lane.env, PORT: process.env.PORT },
    redirect: lane.redirect,
    settings: lane.settings.qa,
    changed: [...touched].map((path) => tree.inProject(path)).filter((path) => existsSync(join(tree.project, path))),
    mayRun: await newCommandGuard(lane),
    judge: budgetedJudge(lane),
    outputDir: qaOutputDir(lane),
    signal: lane.control.signal,
  });
}

function findingsOf({ journal }: Lane, { layers }: QaResult): string[] {
  // What is missing may be the agent's to supply, such as a test script, or the user's, such as a browser.
  for (const layer of layers) if (layer.status === "could-not-run") journal.warn(feedbackOn(layer)[0]!);
  return layers.flatMap(feedbackOn);
}

/** The user's model as a judge of screenshots. Its call counts toward the budget. */
function budgetedJudge(lane: Lane): Judge | undefined {
  const judge = lane.agent.judge?.(lane.control.signal, (usage) => lane.spend(usage));
  if (!judge) return undefined;
  return async (prompt, images) => {
    if (spentBudget(lane.record, Date.now())) throw new Refusal("The budget has run out.");
    return judge(prompt, images);
  };
}
