import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../../core/input/refusal.ts";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Work } from "../../core/journal/iteration.ts";
import { type Judge, type QaResult, feedbackOn } from "../../core/project/qa.ts";
import { ProviderError, isOutage } from "../../core/replies/provider-errors.ts";
import { spentBudget } from "../../core/rules/budget.ts";
import { QA_MUST_PASS } from "../../prompt/feedback.ts";
import type { QaRequest } from "../../qa/request.ts";
import { load } from "../../system/load.ts";
import type { Outage } from "../agent.ts";
import type { Lane } from "../lane.ts";
import { keepTrying } from "../steps/keep-trying.ts";
import { newCommandGuard } from "../steps/tool-guard.ts";
import { type Gate, type Unanswered, verdict } from "./gate.ts";

/** What QA is to look at: the `earlier` work, which the candidate's adds to, and in a task loop the task. */
type Subject = { earlier: readonly Work[] } & Pick<QaRequest, "task" | "tasks">;

type Ran = { qa: QaResult; qaChecks: CheckResult[] };

const QA_FAILED = "QA found faults.";

/** What any run of QA or of its browser is given. */
export const qaSetting = async (lane: Lane) => ({
  project: lane.tree.project,
  settings: lane.settings.qa,
  mayRun: await newCommandGuard(lane),
  // For screenshots and the app's log.
  outputDir: lane.journal.newLog("qa").replace(/\.log$/, ""),
  signal: lane.control.signal,
});

export const qaGate = (lane: Lane, when: Gate["when"], subject: () => Subject | Promise<Subject>): Gate => ({
  name: "qa",
  when,
  async judge({ work }) {
    if (!lane.settings.qa.enabled) return { status: "passed" };
    const { earlier, ...about } = await subject();
    const run = async (judge?: Judge): Promise<Ran> => {
      const qaChecks: CheckResult[] = [];
      const runCheck = (command: string) =>
        lane.command(command, "qa").then((result) => (qaChecks.push(result), result));
      const layers = () => runLayers(lane, work ? [...earlier, work] : earlier, { ...about, runCheck, judge });
      const warn = (text: string) => lane.journal.warn(text);
      return { qa: await lane.tree.outside(() => lane.redirect?.withFiles(warn, layers) ?? layers()), qaChecks };
    };
    const ran = await (lane.settings.qa.judge ? withJudge(lane, run) : run());
    if (!("qa" in ran)) return { status: "passed", unanswered: ran };
    const { qa, qaChecks } = ran;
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
  about: Pick<QaRequest, "task" | "tasks" | "runCheck" | "judge">,
): Promise<QaResult> {
  const { runQa } = await load(() => import("../../qa/run-qa.ts"));
  const { tree } = lane;
  const touched = new Set(tree.workIn(work.flatMap(({ changes }) => changes)));
  lane.enter({ kind: "checking", command: "QA" });
  return runQa({
    ...about,
    ...(await qaSetting(lane)),
    // The app must answer at its configured address.
    env: lane.env && { ...lane.env, PORT: process.env.PORT },
    redirect: lane.redirect,
    changed: [...touched].map((path) => tree.inProject(path)).filter((path) => existsSync(join(tree.project, path))),
  });
}

function findingsOf({ journal }: Lane, { layers }: QaResult): string[] {
  // What is missing may be the agent's to supply, such as a test script, or the user's, such as a browser.
  for (const layer of layers) if (layer.status === "could-not-run") journal.warn(feedbackOn(layer)[0]!);
  return layers.flatMap(feedbackOn);
}

/**
 * The user's model as a judge of screenshots. Its call counts toward the budget. After a wait for its provider, all of QA
 * runs again, so that no app or browser stays up for hours.
 */
async function withJudge(lane: Lane, run: (judge?: Judge) => Promise<Ran>): Promise<Ran | Unanswered> {
  const { agent, control, record, tree } = lane;
  let ran: Ran | undefined;
  const sent = await keepTrying(lane, {
    wanted: () => ({ model: agent.modelName?.() }),
    async make({ model, standIn }) {
      const judge = agent.judge?.(control.signal, (usage) => lane.spend(usage), standIn && model);
      let outage: Outage | undefined;
      const budgeted: Judge = async (prompt, images) => {
        if (spentBudget(record, Date.now())) throw new Refusal("The budget has run out.");
        return judge!(prompt, images).catch((error) => {
          if (error instanceof ProviderError && isOutage(error.message))
            outage = { kind: "outage", detail: error.message, retryAfter: error.retryAfter };
          throw error;
        });
      };
      ran = await run(judge && budgeted);
      // What QA has written is no edit that the user made during the wait.
      if (outage) await tree.look();
      return { reply: outage ?? { kind: "replied", text: "" }, timedOut: false };
    },
  });
  return "reply" in sent ? ran! : sent;
}
