import type { CheckResult } from "../../core/journal/check.ts";
import type { PlanKind } from "../../core/journal/job.ts";
import { PLANS } from "../../planning/plans.ts";
import { clip, oneLine } from "../../text/text.ts";
import type { Lane } from "../lane.ts";
import { type Gate, verdict } from "./gate.ts";

/** A plan's built-in check. */
export const planGate = ({ tree }: Lane, kind: PlanKind): Gate => ({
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
