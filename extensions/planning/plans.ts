import { existsSync } from "node:fs";
import { join } from "node:path";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import type { PlanKind, PlanSummary } from "../core/journal/job.ts";
import { AGENT_FILES, type QaLayer } from "../core/project/qa.ts";
import { readText, writeWhole } from "../system/files.ts";
import { renderTemplate } from "../system/templates.ts";
import { archivePlan, lastArchive } from "./archive.ts";
import { specFaults } from "./spec-faults.ts";
import { specSummary, uxSummary, validationSummary } from "./summaries.ts";
import { uxFaults } from "./ux-faults.ts";
import { computeFindings, reportFaults, withFindings } from "./ux-report.ts";

export interface Planner {
  /** Relative to the project. */
  outputs: string[];
  /** What the outputs are judged against, and so what the agent may not change. */
  inputs: string[];
  /** Throws a Refusal when the goal or an input is missing. Changes nothing. */
  require(project: string, text: string): void;
  /** Moves existing outputs away, so that they cannot pass for new ones. Returns their folder, relative to the project. */
  archive(project: string, now: Date): string | undefined;
  /** Call it after `archive`: it tells the agent where the earlier plan is. */
  prompt(project: string, text: string, browser?: QaLayer): string;
  /** The built-in check: faults by file and field name, and none when the plan is good. Never throws. */
  faults(project: string): string[];
  /** To be called after a good iteration. */
  finish?(project: string, browser?: QaLayer): void;
  /** What the ending says of a good plan. */
  summary(project: string, browser?: QaLayer): PlanSummary;
}

const { contract, tasks, scoreboard, uiSpec, brandBook, uxReport } = AGENT_FILES;

function writes(kind: PlanKind, outputs: string[]): Pick<Planner, "outputs" | "archive"> {
  return { outputs, archive: (project, now) => archivePlan(project, kind, outputs, now) };
}

function sharedParts(project: string, kind: PlanKind) {
  const folder = lastArchive(project, kind);
  return {
    earlier: folder ? `\n${renderTemplate("planning/earlier.md", { folder })}` : "",
    blocked: renderTemplate("planning/blocked.md").trimEnd(),
  };
}

export const PLANS: Record<PlanKind, Planner> = {
  spec: {
    ...writes("spec", [contract, tasks, scoreboard]),
    inputs: [],
    require(_project, goal) {
      if (goal.trim() === "") throw new Refusal("Say what to build, as in: /spec Build a flight tracker");
    },
    prompt: (project, goal) => renderTemplate("planning/spec.md", { goal, ...sharedParts(project, "spec") }),
    faults: specFaults,
    summary: specSummary,
  },

  ux: {
    ...writes("ux", [uiSpec, brandBook]),
    inputs: [contract, tasks],
    require(project, brief) {
      if (brief.trim() !== "" || existsSync(join(project, contract))) return;
      throw new Refusal(
        `There is no ${contract} to design for. Run /spec <goal> first, or describe the product: /ux <brief>`,
      );
    },
    prompt: (project, brief) =>
      renderTemplate("planning/ux.md", {
        brief: brief.trim() || "None was given: go by the contract.",
        ...sharedParts(project, "ux"),
      }),
    faults: uxFaults,
    summary: uxSummary,
  },

  ux_validation: {
    ...writes("ux_validation", [uxReport]),
    inputs: [contract, tasks, uiSpec, brandBook],
    require(project) {
      const missing = [uiSpec, brandBook].filter((file) => !existsSync(join(project, file)));
      if (missing.length > 0) throw new Refusal(`There is no ${missing.join(" and no ")} to validate. Run /ux first.`);
      orRefuse(() => computeFindings(project));
    },
    prompt: (project, focus, browser) =>
      renderTemplate("planning/ux-validation.md", {
        focus: focus.trim() ? `\nThe user adds: ${focus}\n` : "",
        findings: computeFindings(project, browser),
      }),
    faults: reportFaults,
    summary: validationSummary,
    finish(project, browser) {
      const path = join(project, uxReport);
      writeWhole(path, withFindings(readText(path) ?? "", computeFindings(project, browser)));
    },
  },
};
