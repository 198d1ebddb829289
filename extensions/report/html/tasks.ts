import { count, oneLine } from "../../text/text.ts";
import { formatCost, formatDuration, sumOf } from "../../text/units.ts";
import type { Account } from "../account.ts";
import { type TaskAccount, taskLabel } from "../account/tasks.ts";
import { STATUSES } from "../account/verdicts.ts";
import { type Content, type Markup, anchorOf, badge, gap, html, pageSection } from "./markup.ts";

const MAX_TASKS = 200;

/** What became of each task that the loop worked on, and what it cost. */
export function taskSection({ record, tasks: all }: Account): Content {
  if (record.mode !== "tasks" || all.length === 0) return false;
  const tasks = all.toSorted((a, b) => a.iterations[0]!.number - b.iterations[0]!.number);
  // Where they do not all fit, those that need a person come first.
  const isDone = ({ status }: TaskAccount) => Number(status === "verified");
  const shown = new Set(tasks.toSorted((a, b) => isDone(a) - isDone(b)).slice(0, MAX_TASKS));
  const list = html`<ul class="card tasks">
    ${tasks.filter((task) => shown.has(task)).map((task) => row(task, record.costUsd > 0))}
  </ul>`;
  const rest = tasks.length > shown.size && gap(`And ${tasks.length - shown.size} more; the timeline has them.`);
  return pageSection("tasks", "Tasks worked on", list, rest);
}

function row(task: TaskAccount, withCost: boolean): Markup {
  const { status, judgement, failure, iterations } = task;
  const note = judgement?.reason ?? failure;
  const workers = [...new Set(iterations.flatMap(({ worker }) => worker ?? []))];
  return html`<li>
    ${badge(judgement ? STATUSES[judgement.status] : { text: status, tone: status === "failed" ? "bad" : "plain" })}
    <span class="what">
      <bdi>${oneLine(taskLabel(task), 200)}</bdi> ${note && html`<bdi class="quiet">${oneLine(note, 400)}</bdi>`}
    </span>
    <span class="figures">
      ${workers.length > 0 && html`<span>worker ${workers.join(", ")}</span>`}
      <a href="#${anchorOf(iterations.at(-1)!.number)}">${count(iterations.length, "iteration")}</a>
      ${withCost && html`<span>${formatCost(sumOf(iterations, "costUsd"))}</span>`}
      <span>${formatDuration(sumOf(iterations, "durationMs"))}</span>
    </span>
  </li>`;
}
