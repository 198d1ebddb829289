import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CheckResult } from "../../core/journal/check.ts";
import type { Settled } from "../../core/journal/iteration.ts";
import type { Plan, PlanKind } from "../../core/journal/job.ts";
import { AGENT_FILES, type QaLayer } from "../../core/project/qa.ts";
import { PLANS } from "../../planning/plans.ts";
import { load } from "../../system/load.ts";
import { syncScoreboard } from "../../tasks/edits/mark.ts";
import { clip, oneLine } from "../../text/text.ts";
import { type Gate, verdict } from "../gates/gate.ts";
import { qaSetting } from "../gates/qa.ts";
import type { Lane } from "../lane.ts";
import { keepCutOff } from "./cut-off.ts";
import type { Mode } from "./mode.ts";
import { judgedAsJob } from "./plain.ts";

/** `/spec`, `/ux` and `/ux_validation`: the agent writes a plan until its built-in check passes. */
export function planMode(lane: Lane): Mode {
  const { plan } = lane.job;
  if (!plan) throw new Error("The job has no plan.");
  return {
    givesStrikes: true,
    logsProgress: true,
    async open(left) {
      if (!lane.record.firstStanding) await lane.tree.outside(() => openPlan(lane, plan));
      return keepCutOff(lane, left);
    },
    assign: async () => ({
      gates: [planGate(lane, plan.kind)],
      async settle(candidate, ruling) {
        const result = judgedAsJob(candidate, ruling);
        return ruling.refusal || ruling.interrupted ? result : finishPlan(lane, plan, result);
      },
    }),
  };
}

/** A plan's built-in check. */
const planGate = ({ tree }: Lane, kind: PlanKind): Gate => ({
  name: "plan",
  when: "always",
  async judge() {
    const faults = PLANS[kind].faults(tree.project);
    const passed = faults.length === 0;
    const headline = oneLine(faults[0] ?? "The plan is sound.", 200);
    const check: CheckResult = {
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
    return verdict(!passed && headline, { findings: faults, evidence: { checks: [check] } });
  },
});

/** Archives the old plan, and remakes the prompt: it names the archive, and carries what a browser saw of the app. */
async function openPlan(lane: Lane, { kind, text }: Plan): Promise<void> {
  const { journal } = lane;
  const { project } = lane.tree;
  const browser = kind === "ux_validation" ? await lookAtApp(lane) : undefined;
  // With no iteration to come, the earlier plan stays where it is.
  if (lane.control.interruption) return;
  const archived = PLANS[kind].archive(project, new Date());
  if (archived)
    journal.warn(`The earlier plan is archived in ${archived}. To return to it, copy its files to .agent/.`);
  if (archived && kind === "spec" && existsSync(join(project, AGENT_FILES.uiSpec)))
    journal.warn(`${AGENT_FILES.uiSpec} was written for the earlier plan. Run /ux again once the new one is there.`);
  journal.emit({ type: "plan", browser, prompt: PLANS[kind].prompt(project, text, browser) });
}

async function lookAtApp(lane: Lane): Promise<QaLayer> {
  const { inspectApp } = await load(() => import("../../qa/browser/browser.ts"));
  lane.enter({ kind: "checking", command: "the app in a browser" });
  return (await inspectApp({ ...(await qaSetting(lane)), settings: { ...lane.settings.qa, judge: false } })).layer;
}

/** A good plan is finished off with what the code can work out itself. */
async function finishPlan({ tree, job }: Lane, { kind }: Plan, result: Settled): Promise<Settled> {
  const { snapshot } = await tree.own(async () => {
    PLANS[kind].finish?.(tree.project, job.plan?.browser);
    if (kind === "spec") await syncScoreboard(tree.project, AGENT_FILES.tasks);
  });
  const planned = PLANS[kind].summary(tree.project, job.plan?.browser);
  return { ...result, planned, after: snapshot, changes: await tree.changes(result.before, snapshot) };
}
