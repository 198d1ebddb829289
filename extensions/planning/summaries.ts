// What a planning loop says at its end about the files that it wrote. They have passed their check.
import { isObject } from "../core/input/objects.ts";
import type { PlanSummary } from "../core/journal/job.ts";
import { AGENT_FILES, type QaLayer } from "../core/project/qa.ts";
import { isUiTask } from "../core/project/task.ts";
import { parseUiSpec } from "../core/project/ui-spec.ts";
import { count, firstOf, oneLine, someOf } from "../text/text.ts";
import { readPlanJson, taskItems } from "./plan-files.ts";
import { computeFailures } from "./ux-report.ts";

const { contract, tasks, uiSpec, uxReport } = AGENT_FILES;
const MAX_ITEMS = 12;

const listed = (items: string[]) =>
  firstOf(items, MAX_ITEMS, (more) => `and ${more} more`).map((item) => `- ${oneLine(item, 300)}`);

const texts = (value: unknown) => [value].flat().filter((item) => typeof item === "string");

export function specSummary(project: string): PlanSummary {
  const agreed = readPlanJson(project, contract) as { project_name: string; assumptions?: unknown };
  const items = taskItems(readPlanJson(project, tasks))!.filter(isObject);
  const assumptions = texts(agreed.assumptions);
  return {
    lines: [
      `${oneLine(agreed.project_name, 100)}: ${count(items.length, "task")} in ${tasks}`,
      ...listed(items.map(({ id, action }) => `${String(id)} ${String(action)}`)),
      ...(assumptions.length > 0 ? [`Assumed in ${contract}:`, ...listed(assumptions)] : []),
    ],
    hasUi: items.some(({ tags }) => isUiTask({ tags: texts(tags).map((tag) => tag.toLowerCase()) })),
  };
}

export function uxSummary(project: string): PlanSummary {
  const { pages, flows } = parseUiSpec(readPlanJson(project, uiSpec));
  const lines = [
    `${count(pages.length, "page")}: ${someOf(pages.map(({ path }) => path!))}`,
    flows.length > 0
      ? `${count(flows.length, "flow")}: ${someOf(flows.map(({ name, field }) => name ?? field))}`
      : "No flow, so QA will only load the pages.",
  ];
  return { lines: lines.map((line) => oneLine(line, 400)) };
}

export function validationSummary(project: string, browser?: QaLayer): PlanSummary {
  const failures = computeFailures(project, browser);
  const found = failures.length > 0 ? count(failures.length, "failure") : "no failure";
  const unseen = browser && browser.status !== "passed" && browser.status !== "failed" ? browser.findings : [];
  return {
    lines: [
      `The computed checks found ${found}. The review is in ${uxReport}.`,
      ...listed(failures),
      ...unseen.map((reason) => oneLine(`The running app was not checked: ${reason}`, 300)),
    ],
  };
}
