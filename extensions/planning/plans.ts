import { constants, copyFileSync, existsSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { Refusal, orRefuse } from "../core/input/refusal.ts";
import type { PlanKind, PlanSummary } from "../core/journal/job.ts";
import { RECORDS } from "../core/project/own-paths.ts";
import { AGENT_FILES, type QaLayer } from "../core/project/qa.ts";
import { listFolder, readText, writeWhole } from "../system/files.ts";
import { makeNewFolder } from "../system/folders.ts";
import { renderTemplate } from "../system/templates.ts";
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

/** Moves those of `files` that exist into a new folder, which it returns. */
function archivePlan(project: string, kind: string, files: readonly string[], now: Date): string | undefined {
  const present = files.filter((file) => existsSync(join(project, file)));
  if (present.length === 0) return undefined;
  const name = `${RECORDS.archive}/${kind}-${now.toISOString().slice(0, 19).replaceAll(":", "-")}`;
  const folder = makeNewFolder(project, name);
  // All are copied before any is removed, so a full disk leaves the plan whole. A moved symlink would point nowhere.
  for (const file of present)
    copyFileSync(join(project, file), join(project, folder, basename(file)), constants.COPYFILE_EXCL);
  for (const file of present) rmSync(join(project, file));
  return folder;
}

function lastArchive(project: string, kind: string): string | undefined {
  const names = listFolder(join(project, RECORDS.archive)).filter((name) => name.startsWith(`${kind}-`));
  const last = names.sort(new Intl.Collator("en", { numeric: true }).compare).at(-1);
  return last && `${RECORDS.archive}/${last}`;
}
